#include "capture/read/records.h"

#include <string.h>

void record_reader_init(struct record_reader *reader, struct fields payload)
{
    *reader = (struct record_reader){.payload = payload};
}

static uint64_t take_new_id(struct fields *fields)
{
    uint64_t id = take_number(fields);
    if (!is_valid_id(id))
        fields_break(fields);
    return id;
}

static void decode_stack(struct record_reader *reader, struct stack_record *stack)
{
    reader->next_node = take_number(&reader->fields);
    stack->parent = take_number(&reader->fields);
    reader->items_left = take_count(&reader->fields);
}

static void decode_context(struct record_reader *reader, struct context_record *context)
{
    struct fields *fields = &reader->fields;
    context->id = take_new_id(fields);
    context->metric = take_number(fields);
    context->kind = take_number(fields);
    context->tid = (uint32_t)take_number(fields);
    context->thread_name = take_text(fields);
    reader->items_left = take_count(fields);
}

static void decode_metric(struct fields *fields, struct metric_record *metric)
{
    metric->id = take_new_id(fields);
    metric->name = take_text(fields);
    metric->unit = take_text(fields);
    metric->period = take_number(fields);
    metric->series = 0;
}

static void decode_block(struct fields *fields, struct block_record *block)
{
    block->id = take_number(fields);
    block->context = take_number(fields);
    block->node = take_number(fields);
    block->us = (int64_t)take_signed(fields);
    block->weight = take_number(fields);
    block->amount = take_number(fields);
}

static void decode_block_change(struct fields *fields, struct block_change_record *change)
{
    change->id = take_number(fields);
    change->metric = take_number(fields);
    change->us = take_number(fields);
    change->weight = take_number(fields);
}

static void decode_module(struct fields *fields, struct recorded_module *module)
{
    module->path = take_text(fields);
    module->build_id = take_text(fields);
    module->bias = take_number(fields);
    module->start = take_number(fields);
    module->end = take_number(fields);
    module->file_size = take_number(fields);
    module->modified_ns = take_number(fields);
}

static void decode_name(struct fields *fields, struct name_record *name)
{
    name->id = take_new_id(fields);
    name->holder = take_text(fields);
    name->method = take_text(fields);
    name->signature = take_text(fields);
    name->file = take_text(fields);
    name->runtime = fields_left(fields) ? take_text(fields) : (struct record_text){0};
    if (name->runtime.size == 0)
        name->runtime =
            (struct record_text){CAPTURE_DEFAULT_RUNTIME, strlen(CAPTURE_DEFAULT_RUNTIME)};
}

static void decode_process(struct record_reader *reader, struct process_record *process)
{
    struct fields *fields = &reader->fields;
    process->parent_pid = (uint32_t)take_number(fields);
    process->start_ns = take_number(fields);
    process->machine = (uint32_t)take_number(fields);
    reader->items_left = take_count(fields);

    struct fields past_arguments = *fields;
    for (size_t i = 0; i < reader->items_left; i++)
        take_text(&past_arguments);
    process->start_up_ns = take_optional(&past_arguments);
    if (past_arguments.broken)
        fields_break(fields);
}

static void decode_counters(struct fields *fields, struct counters_record *counters)
{
    counters->dropped = take_number(fields);
    counters->walk_ns = take_number(fields);
    counters->reentries = take_number(fields);
    counters->backoffs = take_number(fields);
}

/* Returns false for a kind of subject that only a later version knows. */
static bool decode_symbols(struct record_reader *reader, struct symbols_subject *subject)
{
    struct fields *fields = &reader->fields;
    uint64_t kind = take_number(fields);
    *subject = (struct symbols_subject){.is_generated_code = kind == SUBJECT_GENERATED_CODE};
    if (kind == SUBJECT_MODULE) {
        decode_module(fields, &subject->module);
    } else if (kind == SUBJECT_GENERATED_CODE) {
        subject->pid = (uint32_t)take_number(fields);
        subject->stream = (uint32_t)take_number(fields);
    } else {
        return false;
    }
    subject->quality = take_number(fields);
    reader->site_address = reader->text_count = 0;
    return true;
}

/* Decodes any record but a sample, up to its list. Returns false for one that is unknown. */
static bool decode(struct record_reader *reader, struct record *record)
{
    struct fields *fields = &reader->fields;
    switch (record->tag) {
    case RECORD_STACK:
        decode_stack(reader, &record->stack);
        return true;
    case RECORD_TRUNCATION:
        record->truncation.node = take_new_id(fields);
        record->truncation.reason = take_text(fields);
        return true;
    case RECORD_CONTEXT:
        decode_context(reader, &record->context);
        return true;
    case RECORD_METRIC:
        decode_metric(fields, &record->metric);
        return true;
    case RECORD_LIVE_METRIC:
        decode_metric(fields, &record->metric);
        record->metric.series = take_number(fields);
        return true;
    case RECORD_AMOUNT:
        record->amount.amount = take_number(fields);
        record->amount.block = take_optional(fields);
        return true;
    case RECORD_BLOCK:
        decode_block(fields, &record->block);
        return true;
    case RECORD_BLOCK_CHANGE:
        decode_block_change(fields, &record->change);
        return true;
    case RECORD_MODULE:
        record->module.id = take_new_id(fields);
        decode_module(fields, &record->module.module);
        return true;
    case RECORD_NAME:
        decode_name(fields, &record->name);
        return true;
    case RECORD_PROCESS:
        decode_process(reader, &record->process);
        return true;
    case RECORD_COUNTERS:
        decode_counters(fields, &record->counters);
        return true;
    case RECORD_NOTE:
        record->note = take_text(fields);
        return true;
    case RECORD_PUSHED:
        record->pushed_end = take_number(fields);
        return true;
    case RECORD_EXPORTS:
        record->exports.module = take_number(fields);
        reader->items_left = take_count(fields);
        return true;
    case RECORD_END:
        record->end.us = take_number(fields);
        record->end.exec_cpu_ns = take_optional(fields);
        return true;
    case RECORD_SYMBOLS:
        return decode_symbols(reader, &record->symbols);
    case RECORD_BRANCHES:
        record->branches.tid = (uint32_t)take_number(fields);
        reader->items_left = take_count(fields);
        return true;
    default:
        return false;
    }
}

/* A short sample that defines its stack is given as two records: the stack, then the sample. */
static bool begin_short_sample(struct record_reader *reader, uint8_t tag, struct record *record)
{
    reader->short_context = take_short_context(&reader->payload, tag);
    reader->met_malformed |= reader->fields.broken;
    reader->fields = reader->payload;
    reader->payload.next =
        reader->payload.end; /* so that no plain sample is read from within the stack */
    reader->in_short_sample = true;
    record->tag = RECORD_STACK;
    decode_stack(reader, &record->stack);
    return true;
}

static bool resume_short_sample(struct record_reader *reader, struct record *record)
{
    while (reader->items_left > 0 &&
           record_next_node(reader, &(uint64_t){0}, &(struct recorded_frame){0}))
        continue;
    reader->payload = reader->fields;
    reader->in_short_sample = false;
    record->tag = RECORD_SAMPLE;
    record->sample.context = reader->short_context;
    record->sample.node = reader->next_node - 1;
    return end_short_sample(reader, &record->sample);
}

bool record_next(struct record_reader *reader, struct record *record)
{
    if (reader->in_short_sample)
        return resume_short_sample(reader, record);
    while (fields_left(&reader->payload)) {
        uint8_t tag = take_byte(&reader->payload);
        if (is_plain_sample(tag)) {
            record->tag = RECORD_SAMPLE;
            return decode_plain_sample(reader, tag, &record->sample);
        }
        if (tag & SHORT_SAMPLE)
            return begin_short_sample(reader, tag, record);
        reader->met_malformed |= reader->fields.broken;
        reader->fields = take_bytes(&reader->payload);
        reader->items_left = 0;
        record->tag = tag;
        if (decode(reader, record) && record_is_intact(reader))
            return true;
    }
    return false;
}
