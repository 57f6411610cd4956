package io.rds4j;

class RemoteMemoryTcpTest extends RemoteMemoryContract {
    @Override
    Transport transport() {
        return Transport.TCP;
    }
}
