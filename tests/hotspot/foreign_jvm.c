/* Built as libjvm.so: with no tables, or with WITH_TABLES and tables that describe nothing. */
#include <stdint.h>

#ifdef WITH_TABLES
static const char *no_entries[8];
const void *gHotSpotVMStructs, *gHotSpotVMTypes = no_entries, *gHotSpotVMIntConstants = no_entries;
uint64_t gHotSpotVMStructEntryArrayStride = 48, gHotSpotVMStructEntryTypeNameOffset,
         gHotSpotVMStructEntryFieldNameOffset, gHotSpotVMStructEntryTypeStringOffset,
         gHotSpotVMStructEntryOffsetOffset, gHotSpotVMStructEntryAddressOffset,
         gHotSpotVMTypeEntryArrayStride = 40, gHotSpotVMTypeEntryTypeNameOffset,
         gHotSpotVMTypeEntrySizeOffset, gHotSpotVMIntConstantEntryArrayStride = 16,
         gHotSpotVMIntConstantEntryNameOffset, gHotSpotVMIntConstantEntryValueOffset;

void finish_loading(void)
{
    gHotSpotVMStructs = no_entries;
}
#else
int some_other_vm;
#endif
