"""The vendor's headers whose whole content the simulator declares in another header."""

from pathlib import Path

from devval.system.cache import stored_files
from devval.toolchain.tiling_headers import forwarding_headers

# The parts of the basic API that a source may include alone.
_INTERFACES = """
    atomic block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe list_tensor mm
    proposal scalar set_atomic sys_var utils vec_bilinearinterpolation vec_binary vec_binary_scalar
    vec_brcb vec_cmpsel vec_createvecindex vec_duplicate vec_gather vec_gather_mask vec_mulcast vec_reduce
    vec_scatter vec_ternary_scalar vec_transpose vec_unary vec_vconv"""
_BASIC_API = (
    *(f"kernel_operator_{part}_intf.h" for part in _INTERFACES.split()),
    *(
        "kernel_operator_intf.h",
        "kernel_basic_intf.h",
        "kernel_vec_intf.h",
        "kernel_cube_intf.h",
        "kernel_tensor.h",
        "kernel_tpipe.h",
    ),
)

# For each header under include/, the vendor's headers that it stands in for.
_VENDOR_NAMES = {
    "acl/acl.h": "runtime/rt_ffts.h",
    "acl/acl_rt.h": "acl/acl_mdl.h",
    "devval_sim/aclnn_operators.h": """
        aclnnop/aclnn_abs.h aclnnop/aclnn_add.h aclnnop/aclnn_cast.h aclnnop/aclnn_div.h
        aclnnop/aclnn_eq_tensor.h aclnnop/aclnn_exp.h aclnnop/aclnn_gt_tensor.h aclnnop/aclnn_is_inf.h
        aclnnop/aclnn_logical_and.h aclnnop/aclnn_logical_not.h aclnnop/aclnn_logical_or.h
        aclnnop/aclnn_lt_tensor.h aclnnop/aclnn_masked_fill_scalar.h aclnnop/aclnn_masked_fill_tensor.h
        aclnnop/aclnn_maximum.h aclnnop/aclnn_minimum.h aclnnop/aclnn_mul.h aclnnop/aclnn_neg.h
        aclnnop/aclnn_relu.h aclnnop/aclnn_s_where.h aclnnop/aclnn_sigmoid.h aclnnop/aclnn_sqrt.h
        aclnnop/aclnn_sub.h aclnnop/aclnn_tanh.h""",
    "hccl/hccl.h": "hccl/hccl_types.h",
    "kernel_operator.h": " ".join(f"{name} basic_api/{name}" for name in _BASIC_API)
    + """
        adv_api/reduce/sum.h basic_api/kernel_common.h utils/debug/asc_assert.h utils/debug/asc_dump.h
        utils/debug/asc_printf.h utils/debug/asc_time.h""",
    "shmem.h": """
        device/gm2gm/engine/shmem_device_mte.h device/gm2gm/engine/shmem_device_rdma.h
        device/gm2gm/engine/shmem_device_sdma.h device/gm2gm/engine/shmem_device_udma.h
        device/gm2gm/shmem_device_amo.h device/gm2gm/shmem_device_cc.h device/gm2gm/shmem_device_mo.h
        device/gm2gm/shmem_device_p2p_sync.h device/gm2gm/shmem_device_rma.h device/gm2gm/shmem_device_so.h
        device/shmem_def.h device/team/shmem_device_team.h device/ub2gm/engine/shmem_device_mte.h
        device/ub2gm/shmem_device_rma.h gm2gm/shmemi_device_cc.h host/data_plane/shmem_host_cc.h
        host/data_plane/shmem_host_p2p_sync.h host/data_plane/shmem_host_rma.h host/data_plane/shmem_host_so.h
        host/init/shmem_host_init.h host/mem/shmem_host_heap.h host/team/shmem_host_team.h
        shmemi_device_common.h""",
}


def vendor_header_folder() -> Path:
    return stored_files("vendor-headers", forwarding_headers(_VENDOR_NAMES))
