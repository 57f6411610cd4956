/** The shell around the engine: its thread, the selector, listening, dialling and the choice of fabric. It may touch every other package of this module, and the operating system. */
@NullMarked
package io.rds4j.transport.internal.node;

import org.jspecify.annotations.NullMarked;
