"""An ordinary AF_RDS program, steered by the tests: one command and one line of answer per TCP connection."""
import ctypes
import errno
import mmap
import socket
import socketserver
import struct
import sys
import threading
import time
import zlib

MIB = 1 << 20
DEADLINE_SECONDS = 120
PATTERN = bytes(range(251)) * (MIB // 251 + 2)
SO_SNDBUFFORCE, SO_RCVBUFFORCE = 32, 33
SOL_RDS, RDS_FREE_MR = 276, 3
CMSG_RDMA_ARGS, CMSG_RDMA_DEST, CMSG_RDMA_MAP, CMSG_RDMA_STATUS = 1, 2, 3, 4
READWRITE, FENCE, INVALIDATE, USE_ONCE, NOTIFY_ME = 0x01, 0x02, 0x04, 0x08, 0x20
NOTE_BYTES = 8
sockets = {}
offered = {}


def payload(number, size):
    return (number.to_bytes(4, "big") + PATTERN[number % 251:][:size])[:size]


def bind(ip, port, receive_bytes):
    rds = socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET)
    rds.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 2 * MIB)
    rds.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, int(receive_bytes))
    if ":" in ip:  # Python picks the form of an address by the family that it was told.
        rds = socket.socket(socket.AF_INET6, socket.SOCK_SEQPACKET, 0, rds.detach())
    rds.bind((ip, int(port)))
    sockets[port] = rds


def send(port, ip, to_port, first, count, size):
    for number in range(int(first), int(first) + int(count)):
        sockets[port].sendto(payload(number, int(size)), (ip, int(to_port)))


def flood(port, ip, to_port, size):
    """Sends until the destination is congested, and answers how many that took."""
    number, deadline = 0, time.time() + DEADLINE_SECONDS
    while time.time() < deadline:
        try:
            sockets[port].sendto(payload(number, int(size)), socket.MSG_DONTWAIT, (ip, int(to_port)))
            number += 1
        except OSError as error:
            if error.errno == errno.ENOBUFS:
                return number
            if error.errno != errno.EAGAIN:
                raise
            time.sleep(0.01)
    raise TimeoutError("never congested")


def receive(port, last, size):
    """Receives up to number `last`, checks each payload, and answers all the numbers."""
    numbers = []
    while not numbers or numbers[-1] != int(last):
        data = sockets[port].recv(int(size) + 1)
        numbers.append(int.from_bytes(data[:4], "big"))
        assert data == payload(numbers[-1], int(size)), f"datagram {numbers[-1]} is damaged"
    return " ".join(map(str, numbers))


def echo(port, count):
    for _ in range(int(count)):
        data, source = sockets[port].recvfrom(MIB)
        sockets[port].sendto(data, source)


def ping(port, ip):
    sockets[port].sendto(b"", (ip, 0))
    data, source = sockets[port].recvfrom(1)
    return f"{len(data)} bytes from port {source[1]}"


def pages(start, content):
    """A view of fresh memory that begins `start` bytes into a page."""
    view = memoryview(mmap.mmap(-1, start + len(content)))[start:]
    view[:] = content
    return view


def address_of(buffer):
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


def offer(port, ip, to_port, start, length, once):
    """Registers memory, sends its cookie beside a note of its length, and answers the cookie."""
    memory, cookie = pages(int(start), payload(1, int(length))), ctypes.c_uint64()
    arguments = struct.pack("4Q", address_of(memory), len(memory), address_of(cookie), USE_ONCE * (once == "true"))
    sockets[port].sendmsg(
        [payload(int(length), NOTE_BYTES)], [(SOL_RDS, CMSG_RDMA_MAP, arguments)], 0, (ip, int(to_port)))
    offered[str(cookie.value)] = memory
    return cookie.value


def checksum(cookie):
    return zlib.crc32(offered[cookie])


def release(port, cookie):
    try:
        sockets[port].setsockopt(SOL_RDS, RDS_FREE_MR, struct.pack("2Q", int(cookie), INVALIDATE))
        return "released"
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return "unknown"


def receive_cookie(port, number):
    data, controls, _, _ = sockets[port].recvmsg(MIB, 256)
    assert data == payload(int(number), NOTE_BYTES), f"the note is {data!r}"
    return next((struct.unpack("Q", body)[0] for _, kind, body in controls if kind == CMSG_RDMA_DEST), "none")


def operate(port, to, cookie, offset, memory, flags, number):
    """Starts one operation with a note behind it, and waits for its status."""
    piece = bytearray(struct.pack("2Q", address_of(memory), len(memory)))
    arguments = struct.pack("7Q", int(cookie), offset, len(memory), address_of(piece), 1, flags | NOTIFY_ME, number)
    sockets[port].sendmsg([payload(number, NOTE_BYTES)], [(SOL_RDS, CMSG_RDMA_ARGS, arguments)], 0, to)
    _, [(_, kind, body)], _, _ = sockets[port].recvmsg(1, 256)
    token, status = struct.unpack_from("Qi", body)
    assert (kind, token) == (CMSG_RDMA_STATUS, number)
    return f"status {status}"


def read(port, ip, to_port, cookie, length):
    memory = pages(0, b"?" * int(length))
    return f"{operate(port, (ip, int(to_port)), cookie, 0, memory, FENCE, 0)} {zlib.crc32(memory)}"


def write(port, ip, to_port, cookie, offset, number, length):
    memory = pages(0, payload(int(number), int(length)))
    return operate(port, (ip, int(to_port)), cookie, int(offset), memory, READWRITE, int(number))


def counter(name):
    """Asks for RDS_INFO_COUNTERS, which is too long for Python's own getsockopt."""
    with socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET) as rds:
        table, length = ctypes.create_string_buffer(16384), ctypes.c_int(16384)
        ctypes.CDLL(None).getsockopt(rds.fileno(), SOL_RDS, 10000, table, ctypes.byref(length))
    rows = (table.raw[at:at + 40] for at in range(0, length.value, 40))
    return next(int.from_bytes(row[32:], sys.byteorder) for row in rows if row[:32].rstrip(b"\0") == name.encode())


def sysctl(name, value):
    with open("/proc/sys/" + name.replace(".", "/"), "w") as setting:
        setting.write(value)


def close_all():
    while sockets:
        sockets.popitem()[1].close()
    offered.clear()


def stop():
    threading.Thread(target=server.shutdown).start()


COMMANDS = {f.__name__: f for f in (
    bind, send, flood, receive, echo, ping, offer, checksum, release, receive_cookie, read, write, counter, sysctl,
    close_all, stop)}


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        name, *arguments = self.rfile.readline().decode().split()
        try:
            result = COMMANDS[name](*arguments)
            answer = f"ok {'' if result is None else result}"
        except Exception as error:
            answer = f"failed {error!r}"
        self.wfile.write(answer.encode() + b"\n")


server = socketserver.ThreadingTCPServer((sys.argv[1], int(sys.argv[2])), Handler)
server.daemon_threads = True
server.serve_forever()
