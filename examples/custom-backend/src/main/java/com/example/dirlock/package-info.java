/** A Holdfast backend on a directory that the processes of one host share: {@code dir:/var/lib/locks}. */
@NullMarked
package com.example.dirlock;

import org.jspecify.annotations.NullMarked;
