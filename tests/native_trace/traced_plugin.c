int plugin_root(int value)
{
    return value + 1;
}
