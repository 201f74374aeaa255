/* Fails the build if cupti_abi.h differs from NVIDIA's headers, where those are installed. */
#include "cupti_abi.h"

#ifdef JK_HAVE_CUPTI
#include <cupti.h>

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #theirs)
#define SAME_FIELD(ours, our_field, theirs, their_field)            \
    SAME(offsetof(ours, our_field), offsetof(theirs, their_field)); \
    SAME(sizeof(((ours *)0)->our_field), sizeof(((theirs *)0)->their_field))

#define SAME_TIMED(ours, theirs)                  \
    SAME_FIELD(ours, timed.start, theirs, start); \
    SAME_FIELD(ours, timed.end, theirs, end);     \
    SAME_FIELD(ours, device, theirs, deviceId);   \
    SAME_FIELD(ours, stream, theirs, streamId)

#define SAME_KERNEL(theirs)            \
    SAME_TIMED(kernel_record, theirs); \
    SAME_FIELD(kernel_record, name, theirs, name)

#define SAME_DEVICE(theirs)                    \
    SAME_FIELD(device_record, id, theirs, id); \
    SAME_FIELD(device_record, uuid, theirs, uuid)

SAME(RESULT_NOT_SUPPORTED, CUPTI_ERROR_NOT_SUPPORTED);
SAME(RESULT_VIRTUALIZED, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED);
SAME(RESULT_NO_PRIVILEGE, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
SAME(KIND_COPY, CUPTI_ACTIVITY_KIND_MEMCPY);
SAME(KIND_MEMSET, CUPTI_ACTIVITY_KIND_MEMSET);
SAME(KIND_DEVICE, CUPTI_ACTIVITY_KIND_DEVICE);
SAME(KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
SAME(KIND_MARKER, CUPTI_ACTIVITY_KIND_MARKER);
SAME(KIND_PEER_COPY, CUPTI_ACTIVITY_KIND_MEMCPY2);
SAME(FLUSH_FORCED, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
SAME(MARKER_START, CUPTI_ACTIVITY_FLAG_MARKER_START);
SAME(MARKER_END, CUPTI_ACTIVITY_FLAG_MARKER_END);
SAME(RESULT_OTHER_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);

/* The oldest records that a supported toolkit gives. */
SAME_KERNEL(CUpti_ActivityKernel4);
SAME_TIMED(memory_record, CUpti_ActivityMemcpy);
SAME_TIMED(memory_record, CUpti_ActivityMemset);
SAME_TIMED(memory_record, CUpti_ActivityMemcpyPtoP);
SAME_FIELD(memory_record, timed.copy_kind, CUpti_ActivityMemcpy, copyKind);
SAME_DEVICE(CUpti_ActivityDevice2);
SAME_FIELD(marker_record, flags, CUpti_ActivityMarker2, flags);
SAME_FIELD(marker_record, time, CUpti_ActivityMarker2, timestamp);
SAME_FIELD(marker_record, id, CUpti_ActivityMarker2, id);
SAME_FIELD(marker_record, thread, CUpti_ActivityMarker2, objectId.pt.threadId);
SAME_FIELD(marker_record, name, CUpti_ActivityMarker2, name);

/* And those of CUDA 13. */
#if CUDA_VERSION >= 13000
SAME_KERNEL(CUpti_ActivityKernel10);
SAME_TIMED(memory_record, CUpti_ActivityMemcpy6);
SAME_TIMED(memory_record, CUpti_ActivityMemset4);
SAME_TIMED(memory_record, CUpti_ActivityMemcpyPtoP4);
SAME_DEVICE(CUpti_ActivityDevice5);
#endif
#endif
