package io.rds4j;

class RemoteMemorySharedMemoryTest extends RemoteMemoryContract {
    @Override
    Transport transport() {
        return Transport.SHARED_MEMORY;
    }
}
