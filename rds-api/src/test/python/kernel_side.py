"""An ordinary AF_RDS program, steered by the tests: one command and one line of answer per TCP connection."""
import errno
import socket
import socketserver
import sys
import threading
import time

MIB = 1 << 20
DEADLINE_SECONDS = 120
PATTERN = bytes(range(251)) * (MIB // 251 + 2)
SO_SNDBUFFORCE, SO_RCVBUFFORCE = 32, 33
sockets = {}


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


def counter(name):
    """Asks for RDS_INFO_COUNTERS, which is too long for Python's own getsockopt."""
    import ctypes
    with socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET) as rds:
        table, length = ctypes.create_string_buffer(16384), ctypes.c_int(16384)
        ctypes.CDLL(None).getsockopt(rds.fileno(), 276, 10000, table, ctypes.byref(length))
    rows = (table.raw[at:at + 40] for at in range(0, length.value, 40))
    return next(int.from_bytes(row[32:], sys.byteorder) for row in rows if row[:32].rstrip(b"\0") == name.encode())


def sysctl(name, value):
    with open("/proc/sys/" + name.replace(".", "/"), "w") as setting:
        setting.write(value)


def close_all():
    while sockets:
        sockets.popitem()[1].close()


def stop():
    threading.Thread(target=server.shutdown).start()


COMMANDS = {f.__name__: f for f in (bind, send, flood, receive, echo, ping, counter, sysctl, close_all, stop)}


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
