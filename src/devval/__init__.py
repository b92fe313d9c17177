"""Validate multi-card SHMEM kernels and fused operators for Huawei Ascend."""
