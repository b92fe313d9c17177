"""ACL, SHMEM and AscendC on a CPU, with the checker."""
