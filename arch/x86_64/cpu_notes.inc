/* Ends every assembly file. A linker keeps a program's IBT and SHSTK marks only if each object has
 * them. So each function starts with endbr64, and every return goes back to its call. */
    .section .note.gnu.property, "a", @note
    .p2align 3
    .long 4, 16, 5 /* the sizes of the name and the property; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000002, 4, 3, 0

    .section .note.GNU-stack, "", @progbits
