/** Detection of the libraries that an application may lack. */
@NullMarked
package dev.holdfast.spring.internal.support;

import org.jspecify.annotations.NullMarked;
