/** Who may send how much: credits, the congestion map and memory budgets. Pure arithmetic: no I/O, threads or clocks. */
@NullMarked
package io.rds4j.cong.internal;

import org.jspecify.annotations.NullMarked;
