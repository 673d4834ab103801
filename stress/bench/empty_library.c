/* Preloaded to show what the loader charges for any library. */
const char empty_library = 0;
