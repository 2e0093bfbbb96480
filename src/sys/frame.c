#include "sys/frame.h"

#include <unwind.h>

/* Code without unwind tables ends a walk early. Another fiber's stack is further off than this. */
enum { SAME_STACK_BYTES = 4096 };

struct search {
    struct sys_frame frame;
    uintptr_t reached; /* the stack pointer of the outermost frame so far */
    uintptr_t resumes_at;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument)
{
    struct search *search = argument;
    search->reached = _Unwind_GetCFA(context);
    search->resumes_at = _Unwind_GetIP(context);
    return search->reached > search->frame.address ? _URC_NORMAL_STOP : _URC_NO_REASON;
}

bool sys_frame_encloses(struct sys_frame frame)
{
    if (!sys_frame_may_enclose(frame.address))
        return false;
    struct search search = {.frame = frame};
    _Unwind_Backtrace(visit_frame, &search);
    /* If the frame is live, the first one above its address is its caller's. */
    return search.reached > frame.address ? search.resumes_at == frame.return_address
                                          : frame.address - search.reached < SAME_STACK_BYTES;
}
