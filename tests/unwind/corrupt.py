"""corrupt.py PROGRAM SEED COUNT: writes copies, corrupt-N, of a 64-bit ELF program.

Each is damaged only where running it does not look: section headers, symbols, unwind
rules and DWARF.
"""
import os
import random
import struct
import sys

original = open(sys.argv[1], "rb").read()
rng = random.Random(int(sys.argv[2]))
(table,) = struct.unpack_from("<Q", original, 40)
count, names_index = struct.unpack_from("<HH", original, 60)
headers = [struct.unpack_from("<IIQQQQ", original, table + 64 * i) for i in range(count)]
names = original[headers[names_index][4]:]
areas = [(40, 8), (58, 6), (table, 64 * count), (table, 64 * count)]
for name, _, _, _, offset, size in headers:
    if names[name:].startswith((b".debug", b".eh_frame", b".symtab", b".strtab", b".shstrtab")):
        areas.append((offset, size))
    if names[name:].startswith(b".eh_frame_hdr"):
        areas += [(offset + field, 1) for field in range(4)]

for number in range(int(sys.argv[3])):
    copy = bytearray(original)
    start, size = areas[number % len(areas)]
    for _ in range(rng.choice((1, 4, 16, 64))):
        copy[start + rng.randrange(size)] = rng.choice((0, 0xFF, rng.randrange(256)))
    with open(f"corrupt-{number}", "wb") as file:
        file.write(copy)
    os.chmod(file.name, 0o755)
