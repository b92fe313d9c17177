// aclnn's tensors, scalars and executors, as the simulator provides them.
#pragma once

#include "acl/acl_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t aclnnStatus;
typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclOpExecutor aclOpExecutor;

#define ACLNN_SUCCESS 0
#define ACLNN_ERR_PARAM_NULLPTR 161001
#define ACLNN_ERR_PARAM_INVALID 161002
#define ACLNN_ERR_RUNTIME_ERROR 361001
#define ACLNN_ERR_INNER 561000
#define ACLNN_ERR_INNER_NULLPTR 561103

// Strides and the offset count elements; null strides mean a contiguous tensor. Null on failure.
ACL_FUNC_VISIBILITY aclTensor* aclCreateTensor(const int64_t* view_dims, uint64_t view_rank, aclDataType type,
                                               const int64_t* strides, int64_t offset, aclFormat format,
                                               const int64_t* storage_dims, uint64_t storage_rank,
                                               void* data);
ACL_FUNC_VISIBILITY aclScalar* aclCreateScalar(void* host_value, aclDataType type);
ACL_FUNC_VISIBILITY aclnnStatus aclDestroyTensor(const aclTensor* tensor);
ACL_FUNC_VISIBILITY aclnnStatus aclDestroyScalar(const aclScalar* scalar);

// An executor serves one launch, unless it is made repeatable; it must then be destroyed.
ACL_FUNC_VISIBILITY aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
ACL_FUNC_VISIBILITY aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);

#ifdef __cplusplus
}
#endif
