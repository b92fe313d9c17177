"""The statements that each kernel starts with on the simulator, which tell the core how it was built."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from devval.toolchain.cube_object import TWIN
from devval.toolchain.execution_spaces import attribute_edit
from devval.toolchain.kernel_parameters import KernelParameter, kernel_parameters
from devval.toolchain.kernel_types import DEFAULT_TYPE, Kernel, KernelType, KernelTypes, Ratio
from devval.toolchain.rewriter import Edit, quote
from devval.toolchain.tokens import Token, pair_brackets

_NO_CUBE_CORE = "the simulator has no cube core for this arch"


@dataclass(frozen=True, kw_only=True)
class ProjectBuild:
    """What bisheng would do with the flags of a project's own build, which the SDK's compiler was given.

    It can infer the type of a source's only kernel, or with `infers_every_type` of all its kernels.
    With `forbids_inference` a flag has turned that off, so the default type is certain. `type_by_flag` is set
    if a flag names one kind of core. `workspace_parameter` is the index, from the end, of the parameter that
    each kernel has its workspace in.
    """

    sets_ffts: bool
    reads_type_macro: bool
    infers_lone_type: bool
    infers_every_type: bool
    forbids_inference: bool = False
    type_by_flag: KernelType | None = None
    workspace_parameter: int | None = None

    def type_of(self, kernel: Kernel, types: KernelTypes) -> KernelType | Ratio | None:
        """None for the default type, which has a cube core and two vector cores for each block."""
        if declared := (kernel.macro if self.reads_type_macro else None) or kernel.attribute:
            return declared
        if self.type_by_flag:
            return self.type_by_flag
        if self.infers_every_type or (self.infers_lone_type and len(types.kernels) == 1):
            return types.inferred_type(kernel)
        return None


@dataclass(frozen=True, kw_only=True)
class KernelEntries:
    """Those of one source. `simulates_cube_core` says whether the simulator has that core for the arch."""

    tokens: Sequence[Token]
    types: KernelTypes
    project: ProjectBuild | None
    sets_ffts: bool
    simulates_cube_core: bool

    def starts_cube_core(self, kernel: Kernel) -> bool:
        """Whether it does so on the simulator. A template's ratio may."""
        chosen = self._type_of(kernel)
        return self.simulates_cube_core and not (
            isinstance(chosen, KernelType) and not chosen.needs_cube_core
        )

    def edits(self, *, calls_twins: bool) -> Iterator[Edit]:
        """With `calls_twins`, a cube core goes on to the kernel as the cube pass compiled it."""
        for kernel in self.types.kernels:
            parameters = kernel_parameters(self.tokens[kernel.parameters.start : kernel.parameters.stop])
            statements = [*self._type_checks(kernel), *self._entry(kernel)]
            statements += self._workspace_statements(kernel, parameters)
            if calls_twins and self.starts_cube_core(kernel):
                statements.append(_twin_call(parameters))
                yield _keep_symbol(self.tokens, kernel)
            text = " " + " ".join(statements)
            yield from (each.naming for each in parameters if each.naming and each.name in text)
            position = self.tokens[kernel.body.start].end
            yield Edit(position, position, text)

    def _type_of(self, kernel: Kernel) -> KernelType | Ratio | None:
        return self.project.type_of(kernel, self.types) if self.project else self.types.type_of(kernel)

    def _type_checks(self, kernel: Kernel) -> Iterator[str]:
        """They are assertions, so that the compiler reports the kernel's line."""
        chosen = self._type_of(kernel) or self.types.type_of(kernel)
        if isinstance(chosen, Ratio):
            allowed = [each.cores for each in KernelType if "MIX" in each.name]
            allowed = [cores for cores in allowed if self.simulates_cube_core or not cores[0]]
            holds = (
                f"(({chosen.cube}) == {cube} && ({chosen.vector}) == {vector})" for cube, vector in allowed
            )
            message = f"the ratio of {kernel.name} must be {' or '.join(map(str, allowed))}"
            message = message if self.simulates_cube_core else f"{_NO_CUBE_CORE}, so {message}"
            yield f"static_assert({' || '.join(holds)}, {quote(message)});"
        elif chosen.needs_cube_core and not self.simulates_cube_core:
            yield f"static_assert(false, {quote(self._refusal(kernel, chosen))});"

    def _entry(self, kernel: Kernel) -> Iterator[str]:
        chosen = self._type_of(kernel)
        cube, vector = chosen.cores if chosen else self._default_cores(kernel)
        joins = chosen not in (KernelType.AIV_ONLY, KernelType.AIC_ONLY)
        cores = f"{{uint8_t({cube}), uint8_t({vector}), {str(joins).lower()}}}"
        build = f"{cores}, {str(self.sets_ffts).lower()}, ({kernel.schedule_mode}) == 1"
        build += ", &::devval_sim::kThisObject" if self.project else ""
        yield f"if (!::devval_sim::enter_kernel({{{build}}})) return;"
        if chosen is None and not (self.simulates_cube_core and self.types.expects_both_kinds(kernel)):
            yield f"::devval_sim::warn_of_default_type({quote(kernel.name)});"

    def _default_cores(self, kernel: Kernel) -> tuple[int, int]:
        if self.simulates_cube_core:
            return KernelType.MIX_AIC_1_2.cores
        is_certain = self.project and self.project.forbids_inference
        return (0, 2) if is_certain or self.types.asks_for_sub_block(kernel) else DEFAULT_TYPE.cores

    def _workspace_statements(self, kernel: Kernel, parameters: Sequence[KernelParameter]) -> Iterator[str]:
        """As the vendor's generated entry does, give the start of the workspace to the library."""
        if not (self.project and self.project.workspace_parameter and parameters):
            return
        name = parameters[max(self.project.workspace_parameter, -len(parameters))].name
        declared = kernel.macro or kernel.attribute
        if isinstance(declared, KernelType) and "MIX" in declared.name:
            yield f"if ({name} == nullptr) return;"
        yield f"::AscendC::SetSysWorkspaceForce({name}); {name} = ::AscendC::GetUserWorkspace({name});"

    def _refusal(self, kernel: Kernel, chosen: KernelType) -> str:
        sign = self.types.cube_code(kernel)
        if kernel.attribute or kernel.macro or sign in (None, f"KERNEL_TYPE_{chosen.name}"):
            kind = "__cube__" if chosen is KernelType.AIC_ONLY else "__mix__"
            declared = f"{kernel.name} is KERNEL_TYPE_{chosen.name}"
            return f"{_NO_CUBE_CORE}, so it cannot run a {kind} kernel: {declared}"
        return (
            f"{_NO_CUBE_CORE}, and on the chip {kernel.name} would start one, since it declares no type and "
            f"its source has {sign}; if it is a vector kernel, declare it __vector__ or __mix__(0, 1)"
        )


def twin_edits(tokens: Sequence[Token], types: KernelTypes) -> Iterator[Edit]:
    """For the cube pass. A twin needs no statements, since the kernel that calls it has run them."""
    return (_keep_symbol(tokens, kernel) for kernel in types.kernels)


def _keep_symbol(tokens: Sequence[Token], kernel: Kernel) -> Edit:
    """A kernel finds its twin by its own symbol, so each must stay one whole function under that name."""
    head = tokens[kernel.head.start : kernel.head.stop]
    keyword = [token.text for token in head].index("__global__")
    return attribute_edit(head, pair_brackets(head), keyword, "noinline, noclone, used")


def _twin_call(parameters: Sequence[KernelParameter]) -> str:
    types = ", ".join(f"decltype({each.name}){'...' * each.is_pack}" for each in parameters)
    arguments = "".join(f", {each.name}{'...' * each.is_pack}" for each in parameters)
    return f"if (::devval_sim::is_cube_core()) return ::devval_sim::call_twin<{types}>({TWIN}{arguments});"
