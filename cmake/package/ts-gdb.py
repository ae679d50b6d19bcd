"""Adds the gdb command ts-tasks, which lists the suspended tasks with their stacks, and says which are ready.

    (gdb) source PREFIX/share/ts/ts-gdb.py
    (gdb) ts-tasks

It needs ts built with -g, and changes nothing in the program. Stacks are shown on x86-64 Linux;
elsewhere it lists the tasks alone. It reads the kernel's core files too, but not those of gcore, which
leaves out stacks that have guard markers.
"""

from __future__ import annotations

from typing import Iterator, NamedTuple

import gdb
import gdb.unwinder

Registers = dict[str, int]

WORD = (1 << 64) - 1
KINDS = {
    "TSI_BODY_TASK": "task",
    "TSI_BODY_ACCESS": "access",
    "TSI_BODY_NODE": "node",
    "TSI_BODY_CHUNK": "loop",
    "TSI_BODY_CALL": "blocking call",
}
WOKEN = 1


def words_at(address: int, count: int) -> list[int]:
    data = bytes(gdb.selected_inferior().read_memory(address, 8 * count))
    return [int.from_bytes(data[8 * i : 8 * i + 8], "little") for i in range(count)]


def field_names(value_type: gdb.Type) -> set[str]:
    plain = value_type.strip_typedefs()
    return {field.name for field in plain.fields()} if plain.code == gdb.TYPE_CODE_STRUCT else set()


# ---- Where a fiber was left ----


def registers_in_jump_buffer(address: int) -> Registers:
    """glibc scrambles three of them with a secret that all threads share."""
    (secret,) = words_at(int(gdb.parse_and_eval("$fs_base")) + 0x30, 1)
    registers = dict(zip(("rbx", "rbp", "r12", "r13", "r14", "r15", "rsp", "rip"), words_at(address, 8)))
    for name in ("rbp", "rsp", "rip"):
        registers[name] = ((registers[name] >> 17 | registers[name] << 47) & WORD) ^ secret
    return registers


def registers_in_ucontext(context: gdb.Value) -> Registers:
    saved = words_at(int(context["uc_mcontext"].address), 17)
    places = {"r12": 4, "r13": 5, "r14": 6, "r15": 7, "rbp": 10, "rbx": 11, "rsp": 15, "rip": 16}
    return {name: saved[place] for name, place in places.items()}


def saved_registers(fiber: gdb.Value) -> Registers | None:
    state_type = gdb.lookup_type("struct tsi_machine_state")
    if "x86-64" not in gdb.selected_inferior().architecture().name():
        return None
    state = gdb.Value(int(fiber["stack"]["context"]["saved"])).cast(state_type.pointer())
    if state["pushed"]:
        pushed = ("r15", "r14", "r13", "r12", "rbx", "rbp", "rip")
        address = int(state["pushed"])
        return dict(zip(pushed, words_at(address, len(pushed))), rsp=address + 8 * len(pushed))
    if state["jump"]:
        return registers_in_jump_buffer(int(state["jump"]))
    return registers_in_ucontext(state["full"].dereference())


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class Graft(gdb.unwinder.Unwinder):
    """While it has registers, makes gdb believe that they called the selected thread's newest function."""

    def __init__(self) -> None:
        super().__init__("ts")
        self.registers: Registers = {}
        self.top = 0

    def __call__(self, frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        if not self.registers or int(frame.read_register("rsp")) != self.top:
            return None
        pointer = frame.read_register("rsp").type
        below = gdb.Value(self.registers["rsp"] - 8).cast(pointer)
        info = frame.create_unwind_info(FrameId(below, frame.read_register("rip")))
        for name, value in self.registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(pointer))
        return info


GRAFT = Graft()
gdb.unwinder.register_unwinder(None, GRAFT, replace=True)


def describe_frames(registers: Registers) -> list[str]:
    GRAFT.top = int(gdb.newest_frame().read_register("rsp"))
    GRAFT.registers = registers
    gdb.invalidate_cached_frames()
    lines: list[str] = []
    try:
        frame = gdb.newest_frame()
        while frame:
            if int(frame.read_register("rsp")) != GRAFT.top:
                place = frame.find_sal()
                where = f" at {place.symtab.filename}:{place.line}" if place.symtab else ""
                lines.append(f"  #{len(lines):<2} {frame.name() or hex(frame.pc())}{where}")
            frame = frame.older()
    finally:
        GRAFT.registers = {}
        gdb.invalidate_cached_frames()
    return lines


# ---- Which fibers are suspended ----


def all_fibers() -> Iterator[gdb.Value]:
    pools = [symbol for symbol in gdb.lookup_static_symbols("pool") if "idle_large" in field_names(symbol.type)]
    if not pools:
        raise gdb.GdbError("ts-tasks needs a program with ts in it, built with -g")
    fiber_type = gdb.lookup_type("struct tsi_fiber")
    offset = gdb.lookup_type("struct tsi_stack")["in_pool"].bitpos // 8
    node = pools[0].value()["all"]["first"]
    while node:
        yield gdb.Value(int(node) - offset).cast(fiber_type.pointer()).dereference()
        node = node["next"]


def stack_pointers() -> list[int]:
    selected = gdb.selected_thread()
    pointers = []
    for thread in gdb.selected_inferior().threads():
        thread.switch()
        pointers.append(int(gdb.newest_frame().read_register("sp")))
    selected.switch()
    return pointers


def is_running(fiber: gdb.Value, pointers: list[int]) -> bool:
    context = fiber["stack"]["context"]
    return any(0 <= pointer - int(context["stack_low"]) <= int(context["stack_size"]) for pointer in pointers)


def locals_of(fiber: gdb.Value) -> gdb.Value:
    """They follow the fiber in memory."""
    return (fiber.address + 1).cast(gdb.lookup_type("struct tsi_locals").pointer()).dereference()


def needs_home(fiber: gdb.Value) -> bool:
    """As tsi_fiber_needs_home."""
    if not fiber["destination"]:
        return str(fiber["mobility"]) != "TSI_MIGRATES"
    return int(fiber["destination"]) != int(fiber["role"]["mailbox"]) or bool(fiber["role"]["is_visitor"])


def describe_thread(address: int) -> str:
    selected = gdb.selected_thread()
    try:
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            if int(gdb.parse_and_eval("&tsi_this_thread")) == address:
                return f", Thread {thread.num}"
    except gdb.error:
        pass  # gdb cannot find thread-locals without libthread_db
    finally:
        selected.switch()
    return ""


def describe_readiness(fiber: gdb.Value) -> str:
    """Only a build that keeps a record of waits can tell."""
    own = locals_of(fiber)
    waiter = own["record"]["waiter"] if "record" in field_names(own.type) else None
    if not waiter or not int(waiter["state"]["value"]) & WOKEN:
        return ""
    if not needs_home(fiber):
        return ": ready"
    return f": ready, and waits for its own thread{describe_thread(int(fiber['home']))}"


def describe_bodies(fiber: gdb.Value) -> str:
    labels = []
    body = locals_of(fiber)["body"]
    while body:
        name = body["name"].string(errors="replace") if body["name"] else ""
        site = body["site"].string(errors="replace") if body["site"] else "?"
        labels.append(f"{KINDS.get(str(body['kind']), 'body')} {repr(name) + ' ' if name else ''}({site})")
        body = body["outer"]
    return " in ".join(labels)


class ListTasks(gdb.Command):
    """Lists the suspended ts tasks with their stacks. The running ones are in `thread apply all backtrace`."""

    def __init__(self) -> None:
        super().__init__("ts-tasks", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not gdb.selected_thread():
            raise gdb.GdbError("ts-tasks needs a stopped program or a core file")
        pointers = stack_pointers()
        suspended = [fiber for fiber in all_fibers() if locals_of(fiber)["body"] and not is_running(fiber, pointers)]
        for fiber in suspended:
            print(describe_bodies(fiber) + describe_readiness(fiber))
            registers = saved_registers(fiber)
            for line in describe_frames(registers) if registers else []:
                print(line)
        print(f"{len(suspended)} suspended")


ListTasks()
