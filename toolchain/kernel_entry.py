"""The statement that each kernel starts with on the simulator, which tells the core how it was built."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from devval.toolchain.kernel_types import CUBE_NAMES, Kernel, KernelType, KernelTypes, Ratio
from devval.toolchain.rewriter import Edit, quote
from devval.toolchain.tokens import Token, split_commas

_NO_CUBE_CORE = "the simulator has no cube core"


@dataclass(frozen=True, kw_only=True)
class ProjectBuild:
    """What bisheng would do with the flags of a project's own build, which the SDK's compiler was given.

    It can infer the type of a source's only kernel, or with `infers_every_type` of all its kernels.
    With `forbids_inference` a flag has turned that off, so the default type is certain.
    `workspace_parameter` is the index, from the end, of the parameter that each kernel has its workspace in.
    """

    sets_ffts: bool
    reads_type_macro: bool
    infers_lone_type: bool
    infers_every_type: bool
    forbids_inference: bool = False
    workspace_parameter: int | None = None

    def leaves_default_type(self, kernel: Kernel, types: KernelTypes) -> bool:
        """Whether on a card the kernel would start a cube core and two vector cores for each block."""
        is_declared = kernel.attribute or (kernel.macro and self.reads_type_macro)
        return not (
            is_declared or self.infers_every_type or (self.infers_lone_type and len(types.kernels) == 1)
        )


def entry_statements(
    tokens: Sequence[Token], types: KernelTypes, project: ProjectBuild | None, *, sets_ffts: bool
) -> Iterator[Edit]:
    """A kernel that needs a cube core gets a failing assertion instead, so that g++ reports its line."""
    for kernel in types.kernels:
        chosen = types.type_of(kernel)
        statements = []
        for declared in dict.fromkeys(filter(None, (kernel.attribute, chosen))):
            if isinstance(declared, Ratio):
                message = f"{_NO_CUBE_CORE}, so the ratio of {kernel.name} must be (0, 1)"
                holds = f"({declared.cube}) == 0 && ({declared.vector}) == 1"
                statements.append(f"static_assert({holds}, {quote(message)});")
            elif declared.needs_cube_core:
                statements.append(f"static_assert(false, {quote(_refusal(kernel, declared, types))});")
        has_default_type = project and project.leaves_default_type(kernel, types)
        has_two = (
            project and has_default_type and (project.forbids_inference or types.asks_for_sub_block(kernel))
        )
        cores = f"{{0, {2 if has_two else 1}, {str(chosen is not KernelType.AIV_ONLY).lower()}}}"
        build = f"{cores}, {str(sets_ffts).lower()}, ({kernel.schedule_mode}) == 1"
        build += ", &::devval_sim::kThisObject" if project else ""
        statements.append(f"if (!::devval_sim::enter_kernel({{{build}}})) return;")
        if has_default_type:
            statements.append(f"::devval_sim::warn_of_default_type({quote(kernel.name)});")
        if project and project.workspace_parameter:
            statements += _workspace_statements(tokens, kernel, project.workspace_parameter)
        position = tokens[kernel.body.start].end
        if chosen is KernelType.MIX_AIC_1_2 and types.cube_code(kernel) in CUBE_NAMES:
            # The simulator lacks these calls, and g++'s error about that says more. So it must come first.
            position = tokens[kernel.body[-1]].start
        yield Edit(position, position, " " + " ".join(statements))


def _workspace_statements(tokens: Sequence[Token], kernel: Kernel, index: int) -> Iterator[str]:
    """As the vendor's generated entry does, give the start of the workspace to the library."""
    listed = split_commas(tokens[kernel.parameters.start : kernel.parameters.stop])
    parameters = [[token.text for token in each] for each in listed]
    if parameters in ([], [["void"]]):
        return
    words = parameters[max(index, -len(parameters))]
    name = words[words.index("=") - 1 if "=" in words else -1]
    if not name.isidentifier() or name == words[0]:
        message = f"with HAVE_WORKSPACE, the workspace parameter of {kernel.name} needs a name"
        yield f"static_assert(false, {quote(message)});"
        return
    if KernelType.MIX_AIV_1_0 in (kernel.macro, kernel.attribute):
        yield f"if ({name} == nullptr) return;"
    yield f"::AscendC::SetSysWorkspaceForce({name}); {name} = ::AscendC::GetUserWorkspace({name});"


def _refusal(kernel: Kernel, declared: KernelType, types: KernelTypes) -> str:
    if (
        kernel.attribute
        or kernel.macro
        or (sign := types.cube_code(kernel)) == f"KERNEL_TYPE_{declared.name}"
    ):
        kind = "__cube__" if declared is KernelType.AIC_ONLY else "__mix__"
        return (
            f"{_NO_CUBE_CORE}, so it cannot run a {kind} kernel: {kernel.name} is KERNEL_TYPE_{declared.name}"
        )
    return (
        f"{_NO_CUBE_CORE}, and on the chip {kernel.name} would start one, since it declares no type and its "
        f"source has {sign}; if it is a vector kernel, declare it __vector__ or __mix__(0, 1)"
    )
