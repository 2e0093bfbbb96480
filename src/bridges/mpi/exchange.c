#include "exchange.h"

#include <stdlib.h>
#include <string.h>

static void merge_records(void *next, void *total, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        record_merge((struct record *)total + i, (const struct record *)next + i);
}

static void merge_blocks(void *next, void *total, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        block_merge((struct block *)total + i, (const struct block *)next + i);
}

/* A piece is one element, so MPI never splits it. The operation is declared not to commute, so
 * every rank merges in the same order and gets the same bits. */
static bool merger_open(struct merger *merger, size_t size, MPI_User_function *merge)
{
    return MPI_Type_contiguous((int)(size / sizeof(uint64_t)), MPI_UINT64_T, &merger->type) ==
               MPI_SUCCESS &&
           MPI_Type_commit(&merger->type) == MPI_SUCCESS &&
           MPI_Op_create(merge, false, &merger->op) == MPI_SUCCESS;
}

static void merger_close(struct merger *merger)
{
    if (merger->type != MPI_DATATYPE_NULL)
        MPI_Type_free(&merger->type);
    if (merger->op != MPI_OP_NULL)
        MPI_Op_free(&merger->op);
}

static struct alarm alarm_on(struct exchange *self, int request)
{
    return (struct alarm){.comm = self->comm,
                          .tag = request,
                          .rank = self->rank,
                          .ranks = self->ranks,
                          .listening = &self->requests[request]};
}

int exchange_open(struct exchange **out, MPI_Comm comm)
{
    struct exchange *self = calloc(1, sizeof *self);
    if (!self)
        return PHASER_NO_MEMORY;
    self->comm = comm;
    MPI_Comm_rank(comm, &self->rank);
    MPI_Comm_size(comm, &self->ranks);
    for (int i = 0; i < REQUESTS; i++)
        self->requests[i] = MPI_REQUEST_NULL;
    self->for_records = self->for_blocks = (struct merger){MPI_DATATYPE_NULL, MPI_OP_NULL};
    self->hurry = alarm_on(self, HURRY);
    self->failure = alarm_on(self, FAILURE);
    *out = self;
    bool opened = merger_open(&self->for_records, sizeof(struct record), merge_records) &&
                  merger_open(&self->for_blocks, sizeof(struct block), merge_blocks) &&
                  alarm_listen(&self->hurry) == MPI_SUCCESS &&
                  alarm_listen(&self->failure) == MPI_SUCCESS;
    return opened ? 0 : PHASER_MPI_ERROR;
}

void exchange_close(struct exchange *self)
{
    bool failed = self->failure.raised;
    if (self->hurry.raised && !failed)
        alarm_drain(&self->hurry);
    else
        alarm_cancel(&self->hurry);
    alarm_cancel(&self->failure);
    /* A collective call can be neither cancelled nor freed. After a failure one may never complete,
     * so what it uses must stay. */
    if (failed)
        return;
    merger_close(&self->for_records);
    merger_close(&self->for_blocks);
    MPI_Comm_free(&self->comm);
    free(self);
}

static enum outcome fail(struct exchange *self, struct news news)
{
    alarm_raise(&self->failure, news);
    alarm_raise(&self->hurry, news); /* a rank that has ended in good order drains this one */
    return FAILED;
}

/* Gives `outcome` if an MPI call succeeded. */
static enum outcome unless_error(struct exchange *self, int error, enum outcome outcome)
{
    if (error == MPI_SUCCESS)
        return outcome;
    struct news news = {.rank = self->rank, .code = MPI_ERR_UNKNOWN};
    MPI_Error_class(error, &news.code); /* a code means nothing in another process */
    return fail(self, news);
}

static enum outcome hurry_others(struct exchange *self, enum outcome outcome)
{
    return unless_error(self, alarm_raise(&self->hurry, (struct news){0}), outcome);
}

enum outcome exchange_start(struct exchange *self, const struct record *own, void *array)
{
    self->own = *own;
    self->own.rank = self->rank;
    self->array = array;
    self->array_done = self->array_in_flight = 0;
    MPI_Request *request = &self->requests[COLLECTIVE];
    int error = self->ranks <= GATHERING_RANKS
                    ? MPI_Iallgather(&self->own, sizeof *own, MPI_BYTE, self->gathered, sizeof *own,
                                     MPI_BYTE, self->comm, request)
                    : MPI_Iallreduce(&self->own, &self->total, 1, self->for_records.type,
                                     self->for_records.op, self->comm, request);
    if (error == MPI_SUCCESS && own->terminates)
        return hurry_others(self, PENDING);
    return unless_error(self, error, PENDING);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static enum outcome start_blocks(struct exchange *self)
{
    struct terms terms = self->total.terms;
    size_t bytes =
        smaller(terms_bytes(terms) - self->array_done, (size_t)BLOCKS_AT_ONCE * BLOCK_BYTES);
    int count = 0;
    for (size_t at = 0; at < bytes; at += BLOCK_BYTES) {
        struct block *block = &self->blocks[count++];
        block->terms = (struct terms){0};
        if (!self->array)
            continue;
        size_t length = smaller(bytes - at, BLOCK_BYTES);
        block->terms = terms;
        block->terms.count = (int32_t)(length / terms.size);
        memcpy(block->data, self->array + self->array_done + at, length);
    }
    self->array_in_flight = bytes;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_IN_PLACE is such a cast */
    int error = MPI_Iallreduce(MPI_IN_PLACE, self->blocks, count, self->for_blocks.type,
                               self->for_blocks.op, self->comm, &self->requests[COLLECTIVE]);
    return unless_error(self, error, MOVED);
}

static enum outcome blocks_arrived(struct exchange *self)
{
    size_t bytes = self->array_in_flight;
    for (size_t at = 0; self->array && at < bytes; at += BLOCK_BYTES)
        memcpy(self->array + self->array_done + at, self->blocks[at / BLOCK_BYTES].data,
               smaller(bytes - at, BLOCK_BYTES));
    self->array_done += bytes;
    return self->array_done < terms_bytes(self->total.terms) ? start_blocks(self) : COMPLETE;
}

static enum outcome records_arrived(struct exchange *self)
{
    if (self->ranks <= GATHERING_RANKS) {
        self->total = self->gathered[0];
        for (int rank = 1; rank < self->ranks; rank++)
            record_merge(&self->total, &self->gathered[rank]);
    }
    if (record_is_final(&self->total))
        return hurry_others(self, COMPLETE); /* so that each rank knows how many to drain */
    return terms_fit_record(self->total.terms) ? COMPLETE : start_blocks(self);
}

enum outcome exchange_poll(struct exchange *self)
{
    int which = MPI_UNDEFINED;
    int any = false;
    int error = MPI_Testany(REQUESTS, self->requests, &which, &any, MPI_STATUS_IGNORE);
    if (error != MPI_SUCCESS)
        return unless_error(self, error, PENDING);
    switch (any ? which : MPI_UNDEFINED) {
    case COLLECTIVE:
        return self->array_in_flight ? blocks_arrived(self) : records_arrived(self);
    case HURRY:
        /* After a failure no rank terminates, so an early start would pass for an arrival. */
        if (self->hurry.heard.code != MPI_SUCCESS)
            return fail(self, self->hurry.heard);
        return hurry_others(self, MOVED);
    case FAILURE:
        return fail(self, self->failure.heard);
    default:
        return PENDING;
    }
}
