package io.rds4j.transport.internal.buffer;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * A step that every datagram of a stream takes, and that the JIT compiler may therefore inline. The build keeps it from
 * inlining any other method of 50 bytes or more: see {@code InliningLimit}.
 */
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
public @interface PerDatagram {}
