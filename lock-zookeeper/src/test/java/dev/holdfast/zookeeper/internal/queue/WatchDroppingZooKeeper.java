package dev.holdfast.zookeeper.internal.queue;

import java.io.IOException;
import org.apache.zookeeper.AsyncCallback.DataCallback;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;

/** A client that loses every notification about a node's data. */
@SuppressWarnings("try") // It inherits a close that throws InterruptedException.
final class WatchDroppingZooKeeper extends ZooKeeper {

    WatchDroppingZooKeeper(String servers, int sessionMillis, Watcher watcher, boolean canBeReadOnly)
            throws IOException {
        super(servers, sessionMillis, watcher, canBeReadOnly);
    }

    @Override
    public void getData(String path, Watcher watcher, DataCallback callback, Object context) {
        super.getData(path, watcher == null ? null : event -> {}, callback, context);
    }
}
