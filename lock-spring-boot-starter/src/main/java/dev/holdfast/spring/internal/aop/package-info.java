/** The advice that acquires and releases holds around a blocking method. */
@NullMarked
package dev.holdfast.spring.internal.aop;

import org.jspecify.annotations.NullMarked;
