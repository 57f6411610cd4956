/**
 * Remote memory: regions and grants at the owner, operations at the requester, and the frames between them. Whatever is
 * under way belongs to one link and ends with it, so nothing is ever carried out twice. With Linux's dialect there are
 * no such frames: keys travel as cookies, and only adapters carry operations out.
 *
 * <p>It may touch the core, the ring's interfaces and buffers; it opens nothing, starts no thread and reads no clock.
 * All of it runs in the engine's turn.
 */
@NullMarked
package io.rds4j.transport.internal.remote;

import org.jspecify.annotations.NullMarked;
