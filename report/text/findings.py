"""A checker's finding, laid out like a compiler's error."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from devval.contracts.findings import Excerpts, Finding, Frame, Site
from devval.report.causes import STANDSTILL_KINDS
from devval.report.text.excerpts import excerpt, excerpts_of
from devval.report.text.lines import Line, indented, labelled, ranges, short_path

MAX_SITES = 8
MAX_CALLERS = 6
SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}

# What differs between waiters that wait alike: whom they name, and their own place in a buffer.
_PARTICULARS = re.compile(r"\b(?:PEs?|core) \d+(?:, \d+)*|\+\d+|like \d+ more")


class Side(NamedTuple):
    """A site, and the further sites that say the same of other PEs or cores."""

    site: Site
    alike: list[Site]


def finding_lines(finding: Finding) -> list[Line]:
    if finding.suppressed:
        return _suppressed_lines(finding)
    style = SEVERITY_STYLES[finding.severity]
    details: list[Line] = []
    sides, excerpts = sides_of(finding), excerpts_of(finding)
    shown = sides[:MAX_SITES]
    for (site, alike), following in zip(shown, [*shown[1:], None], strict=False):
        where = f"{location(site)}: " if site.file else ""
        details.append([("--> ", "blue"), (where, "bold"), (describe_action(site), "")])
        if alike:
            details.append([("    " + describe_alike(alike), "")])
        # Sites at one line, such as the waiters of a deadlock, share its excerpt.
        if following is None or following.site.frames != site.frames:
            details += _excerpt_lines(excerpts, site, style) + _caller_lines(excerpts, site.frames[1:])
    if rest := sum(1 + len(side.alike) for side in sides[MAX_SITES:]):
        details.append([(f"and {rest} more sites, all in report.json", "dim")])
    for note in finding.notes:
        details += labelled("note", note, "bold")
    if finding.culprit is not None:
        details += labelled("at fault", f"PE {finding.culprit}", "bold")
    if finding.hint:
        details += labelled("hint", finding.hint, "bold cyan")
    if finding.count > 1:
        details.append([(f"seen {finding.count:,} times", "dim")])
    return [*finding_heading(finding), *indented(details)]


def finding_heading(finding: Finding) -> list[Line]:
    label = f"{finding.severity}[{finding.kind}]"
    return labelled(label, finding.title or finding.message, SEVERITY_STYLES[finding.severity])


def sides_of(finding: Finding) -> list[Side]:
    """Its sites, with the waiters of a standstill that wait alike folded into the first of them."""
    if finding.kind not in STANDSTILL_KINDS:
        return [Side(site, []) for site in finding.sites]
    sides: dict[object, Side] = {}
    for site in finding.sites:
        frames = tuple((frame.file, frame.line) for frame in site.frames)
        actor = site.core is None, site.core_kind
        key = frames, actor, site.loop, site.graph, site.buffer, _PARTICULARS.sub("", site.action)
        if key in sides:
            sides[key].alike.append(site)
        else:
            sides[key] = Side(site, [])
    return list(sides.values())


def location(site: Site | Frame) -> str:
    """`file:line`, as editors and CI logs link it."""
    if not site.file:
        return ""
    return f"{short_path(site.file)}:{site.line}" if site.line else short_path(site.file)


def describe_actor(site: Site) -> str:
    numbers = (("PE", site.pe), (site.core_word, site.core), ("loop", site.loop))
    who = ", ".join(f"{name} {number}" for name, number in numbers if number is not None)
    return who if site.graph is None else f"{who}, graph {site.graph}"


def describe_action(site: Site) -> str:
    """Who did what there, and to which bytes."""
    memory = [site.buffer] if site.buffer else []
    if site.offset is not None:
        last = site.offset + (site.length or 1) - 1
        memory.append(f"bytes {site.offset} to {last}" if last > site.offset else f"byte {last}")
    who, what = describe_actor(site), f": {site.action}" if site.action else ""
    return f"{who}{what} ({', '.join(memory)})" if memory else f"{who}{what}"


def describe_alike(sites: Sequence[Site]) -> str:
    cores = sorted({site.core for site in sites if site.core is not None})
    pes = ranges(sorted({site.pe for site in sites}))
    return f"likewise PE {pes}" + (f", {sites[0].core_word} {ranges(cores)}" if cores else "")


def describe_caller(frame: Frame) -> str:
    return f"called from {location(frame)}" + (f", in {frame.function}" if frame.function else "")


def _suppressed_lines(finding: Finding) -> list[Line]:
    assert finding.suppressed is not None
    where = " and ".join(dict.fromkeys(filter(None, map(location, finding.sites[:2]))))
    return labelled(f"suppressed[{finding.kind}]", f"{where}: {finding.suppressed.reason}", "dim")


def _excerpt_lines(excerpts: Excerpts, site: Site, style: str) -> list[Line]:
    lines: list[Line] = []
    for number, text in excerpt(excerpts, site.file, site.line, context=1):
        if number == site.line:
            lines.append([(">", style), (f"{number:>6} | ", "blue"), (text, "bold")])
        else:
            lines.append([(f"{number:>7} | ", "blue"), (text, "dim")])
    return lines


def _caller_lines(excerpts: Excerpts, callers: Sequence[Frame]) -> list[Line]:
    """Of a deep stack, the outer callers are kept, since those are the user's own."""
    lines: list[Line] = []
    if (hidden := len(callers) - MAX_CALLERS) > 1:
        lines.append([(f"    through {hidden} more calls, all in report.json", "dim")])
        callers = callers[hidden:]
    for frame in callers:
        code = "".join(text for _, text in excerpt(excerpts, frame.file, frame.line, context=0))
        lines.append([(f"    {describe_caller(frame)}", ""), (f": {code}" if code else "", "dim")])
    return lines
