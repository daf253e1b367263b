"""Reads a trace by docs/trace-format.md alone, and prints what `trace_tool dump` prints."""

import struct
import subprocess
import sys
import zlib
from collections import defaultdict
from types import SimpleNamespace

MARKER = b"\x89IOT\r\n\x1a\xff"
(RECORDS, TIME_LOW, TIME_HIGH, DUR_HIGH, CONTEXT, VALUES, REFERENCES, FILE_MASKS, FILES, NAMES,
 DATA, STRUCT_MASKS, STRUCTS, STACKS, TEXTS, STOP_REASONS, DISK_READS, ACCOUNT,
 IPS, CHILD_TIMES) = range(20)
TYPES = "header call pending spawn exec exit signal probe gap name end".split()
OP_SEEK = 6
RECORD_ACCOUNT = 11
STORED_DISK_READ = 32
STORED_IP = 4096


def signed(value, bits=64):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def show(value):
    if isinstance(value, list):
        return " ".join(show(item) for item in value if item != [])
    if isinstance(value, bytes):
        return "x" + value.hex()
    if isinstance(value, SimpleNamespace):
        return show(["file", value.path, *value.facts])
    return "-" if value is None else str(signed(value) if isinstance(value, int) else value)


def varint_bytes(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint_bytes(value >> 7)


class Column:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        assert self.at + size <= len(self.data)
        self.at += size
        return self.data[self.at - size:self.at]

    def number(self):
        byte = self.take(1)[0]
        return byte if byte < 128 else byte & 127 | self.number() << 7

    def delta(self, guess=0):
        value = self.number()
        return signed(guess + (value >> 1 ^ -(value & 1)))

    def string(self):
        return self.take(self.data.index(0, self.at) + 1 - self.at)[:-1]


class Fields:
    def __init__(self, column):
        self.mask = column.number()

    def bit(self):
        bit, self.mask = self.mask & 1, self.mask >> 1
        return bit

    def plain(self, column, guess):
        return column.number() if self.bit() else guess

    def delta(self, column, guess):
        return column.delta(guess) if self.bit() else guess


class Block:
    def __init__(self, contents, recording):
        whole = Column(contents)
        sizes = [whole.number() for _ in range(whole.number())]
        self.c = [Column(whole.take(size)) for size in sizes + [0] * (16 - len(sizes))]
        self.recording = recording
        self.texts, self.files, self.rows, self.structs = [], [], [], []
        self.fds = defaultdict(int)
        self.declared = set()
        self.time = self.tid = self.pid = self.cpu = 0
        self.run = self.comm = self.tag = self.last_string = self.last_path = None
        self.last_facts = [[0] * 9 + [None, None] for _ in range(2)]

        epoch, *counts = (self.c[STACKS].number() for _ in range(4))
        if epoch != recording.epoch:
            recording.epoch, recording.symbols, recording.frames, recording.stacks = epoch, [], [], []
        assert counts == [len(recording.symbols), len(recording.frames), len(recording.stacks)]

    def text(self, column, table=None):
        table = self.texts if table is None else table
        reference = self.c[column].number()
        if reference == 1:
            table.append(self.c[TEXTS].take(self.c[TEXTS].number()))
            return table[-1]
        return table[reference - 2] if reference else None

    def frame(self, table):
        return [self.text(STACKS, table) for _ in range(3)] + [
            self.c[STACKS].number() for _ in range(5)]

    def define_stack(self):
        column, frames = self.c[STACKS], self.recording.frames
        depth = column.number()
        stack = ["stack", column.delta(), column.number(), self.text(STACKS, self.recording.symbols)]
        for _ in range(depth):
            reference = column.number()
            if reference == 1:
                frames.append(self.frame(self.recording.symbols))
            stack.append(frames[-1 if reference == 1 else reference - 2])
        self.recording.stacks.append(stack)

    def row(self, number):
        if number == len(self.rows):
            row = Column(self.c[TEXTS].take(self.c[TEXTS].number()))
            name, op, _, _, count = row.string(), *(row.number() for _ in range(4))
            last = defaultdict(int, name=name.decode(), count=count, traits=[0, op, 0, 0])
            self.rows.append(last)
        return self.rows[number]

    def blob(self, shape):
        size, form = divmod(shape, 8)
        if form in (1, 2):
            return self.c[DATA if form == 1 else NAMES].take(size)
        if form == 3:
            self.last_string = self.c[NAMES].string()
        if form in (3, 4):
            return self.last_string
        if form == 5:
            distance = self.c[STRUCT_MASKS].number()
            base = (self.structs[-distance] if distance else []) + [0] * size
            fields = Fields(self.c[STRUCT_MASKS])
            self.structs.append([fields.delta(self.c[STRUCTS], base[i]) for i in range(size)])
            return b"".join(varint_bytes(number % (1 << 64)) for number in self.structs[-1])
        return None

    def define_file(self, directory, name):
        fields, column = Fields(self.c[FILE_MASKS]), self.c[FILES]
        form = fields.plain(column, 1 if name is None else 2)
        path = None
        if form == 1:
            path = self.last_path
        elif form == 2:
            path = directory.path + b"/" + name
        elif form:
            path = (self.last_path or b"")[:column.number()] + self.c[NAMES].take(column.number())
            path += name if form == 3 else b""
        if path is not None:
            self.last_path = path
        last = self.last_facts[name is not None]
        facts = [fields.delta(column, last[0]), fields.plain(column, last[1]),
                 fields.delta(column, last[2] and last[2] + 1)]
        facts += [fields.plain(column, guess) for guess in last[3:9]]
        facts += [self.text(FILES) if fields.bit() else guess for guess in (last[9], None)]
        last[:] = facts
        self.files.append(SimpleNamespace(path=path, facts=facts, position=0,
                                          number=len(self.files) + 1))

    def file(self, reference, directory=None, name=None):
        if reference == 1:
            self.define_file(directory, name)
            return self.files[-1]
        return self.files[1 - reference] if reference else None

    def arguments(self, fields, last):
        args, references = [], self.c[REFERENCES]
        for i in range(last["count"]):
            blobs = []
            for side in "in", "out":
                last[side, i] = fields.plain(references, last[side, i])
                blobs.append(self.blob(last[side, i]))
            value = last["value", i] = fields.delta(self.c[VALUES], last["value", i])
            copied = blobs != [None, None]
            guess = last["file", i]
            if guess and not copied and self.fds[value % 256]:
                guess = 2 + len(self.files) - self.fds[value % 256]
            last["file", i] = fields.plain(references, guess)
            file = self.file(last["file", i], args[-1][3] if args else None, blobs[0])
            if file and not copied:
                self.fds[value % 256] = file.number
            args.append([*blobs, value, file])
        return args

    def echo(self, fields, last, key, args, otherwise):
        guess = args[last["echo", key] - 1][2] if last["echo", key] else otherwise
        value = fields.delta(self.c[VALUES], guess)
        if value != guess:
            last["echo", key] = max((i + 1 for i, arg in enumerate(args) if arg[2] == value >= 2),
                                    default=0)
        return value

    def subject(self, fields, last, key, call):
        origin = last["origin", key] = fields.plain(self.c[REFERENCES], last["origin", key])
        file, fd = None, -1
        if origin == 1:
            file = self.file(self.c[REFERENCES].number())
        elif origin == 2:
            file, fd = call.result, signed(call.ret, 32)
        elif origin:
            given, _, value, file = call.args[origin - 3]
            fd = signed(value, 32) if given is None else -1
        fd = fields.delta(self.c[VALUES], fd)
        last["placed", key] ^= fields.bit()
        if not last["placed", key]:
            return [file, fd, -1]
        guess = call.ret if last["traits"][1] == OP_SEEK else file.position if file else 0
        offset = self.echo(fields, last, key, call.args, guess)
        if file:
            file.position = signed(offset + max(call.bytes, 0))
        return [file, fd, offset]

    def call(self, fields, last, duration):
        values = self.c[VALUES]
        call = SimpleNamespace(args=self.arguments(fields, last))
        if fields.bit():
            last["traits"] = [values.number() for _ in range(4)]
        error = last["error"] = signed(fields.plain(values, last["error"]), 32)
        if error:
            call.ret = fields.delta(values, -1)
        else:
            call.ret = last["ret"] = self.echo(fields, last, "ret", call.args, last["ret"])
        call.bytes = fields.delta(values, call.ret if last["moves"] else -1)
        if not error:
            last["moves"] = call.bytes != -1
        last["result"] = fields.plain(self.c[REFERENCES], last["result"])
        call.result = self.file(last["result"])
        if call.result:
            self.fds[call.ret % 256] = call.result.number
        arch, op, flags, kind = last["traits"]
        if flags & STORED_DISK_READ and self.c[DISK_READS].data:
            self.c[DISK_READS].number()
        if flags & STORED_IP and self.c[IPS].data:
            self.c[IPS].number()
        body = [last["name"], call.args, duration, [arch, op, flags & ~(STORED_DISK_READ | STORED_IP), kind],
                error, call.ret, call.bytes,
                call.result, [self.subject(fields, last, key, call) for key in ("source", "target")]]
        last["depth"] = fields.delta(values, last["depth"])
        last["inner"] = fields.plain(values, last["inner"])
        body.append(last["depth"])
        fd = 0
        for _ in range(last["inner"]):
            fd = values.delta(fd)
            file = self.file(self.c[REFERENCES].number())
            self.fds[fd % 256] = file.number if file else 0
            body += [fd, file]
        return body

    def values(self, layout):
        return [self.text(VALUES) if sort == "t" else self.c[VALUES].delta() for sort in layout]

    def body(self, kind):
        if kind == "name":
            return self.frame(self.texts)
        if kind == "end":
            return self.values("n") + [self.c[STOP_REASONS].number() if self.c[STOP_REASONS].data else 0]
        if kind == "signal" and self.c[CHILD_TIMES].data:
            for _ in range(3):
                self.c[CHILD_TIMES].number()
        if kind == "probe":
            *names, count = self.values("ttn")
            return names + self.values("ntnn" * count)
        return self.values({"header": "", "spawn": "nnn", "exec": "tn", "exit": "nnn",
                            "signal": "nnnnnnn", "gap": "ntnn"}[kind])

    def switch_run(self):
        column, texts = self.c[CONTEXT], self.c[TEXTS]
        self.run = column.number()
        if self.run in self.declared:
            return
        self.declared.add(self.run)
        facts = [column.delta() if sort == "s" else column.number() for sort in "nsnssnnn"]
        if column.number():
            def strings(count):
                return [texts.take(texts.number() - 1) for _ in range(count)]
            facts += [strings(4), strings(texts.number()), "options", strings(texts.number())]
        self.recording.runs.setdefault(self.run, facts)

    def split(self, high):
        return self.c[TIME_LOW].take(1)[0] | self.c[high].number() << 8

    def record(self, origin):
        code = self.c[RECORDS].number()
        if code == RECORD_ACCOUNT:  # the dump leaves it out
            for _ in range(14):
                self.c[ACCOUNT].number()
            for _ in range(3):
                self.c[ACCOUNT].take(self.c[ACCOUNT].number())
            return
        last = self.row((code - 32) // 2) if code >= 32 else defaultdict(int)
        kind = TYPES[1 + code % 2 if code >= 32 else 9 if code == 31 else code]
        fields = Fields(self.c[RECORDS])
        last["stack"] = fields.plain(self.c[REFERENCES], last["stack"])
        if last["stack"] == 1:
            last["stack"] = 2 + len(self.recording.stacks)
            self.define_stack()
        stack = self.recording.stacks[last["stack"] - 2] if last["stack"] else []
        self.time = time = self.time + (-1 if fields.bit() else 1) * self.split(TIME_HIGH)
        if code >= 32:
            duration = self.split(DUR_HIGH) - 1
            self.time += max(duration, 0)
            body = self.call(fields, last, duration)
        else:
            body = self.body(kind)
        if fields.bit():
            self.switch_run()
        self.tid, self.pid, self.cpu = (fields.delta(self.c[CONTEXT], guess)
                                        for guess in (self.tid, self.pid, self.cpu))
        self.comm, self.tag = (self.text(CONTEXT) if fields.bit() else guess
                               for guess in (self.comm, self.tag))
        run = self.recording.runs[self.run]
        print(show([kind, origin + time, run[4], self.tid, self.pid, self.cpu, self.comm, self.tag,
                    run if kind == "header" else body, stack]))


def main():
    with open(sys.argv[1], "rb") as file:
        trace = Column(file.read())
    recordings = defaultdict(lambda: SimpleNamespace(epoch=None, runs={}))
    while trace.at < len(trace.data):
        header = trace.take(44)
        marker, version, _, size, recording, origin, _, payload_sum, header_sum = struct.unpack(
            "<8sHHIQqIII", header)
        payload = trace.take(size)
        assert (marker, version) == (MARKER, 1)
        assert (zlib.crc32(header[:40]), zlib.crc32(payload)) == (header_sum, payload_sum)
        contents = subprocess.run(["zstd", "-d"], check=True, stdout=subprocess.PIPE,
                                  input=payload.replace(MARKER[:7] + b"\0", MARKER[:7])).stdout
        block = Block(contents, recordings[recording])
        while block.c[RECORDS].at < len(block.c[RECORDS].data):
            block.record(origin)
        assert all(column.at == len(column.data) for column in block.c)


main()
