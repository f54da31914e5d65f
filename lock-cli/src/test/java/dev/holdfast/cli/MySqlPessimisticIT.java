package dev.holdfast.cli;

import dev.holdfast.fixtures.Server;

class MySqlPessimisticIT extends MySqlIT {
    @Override
    String url(Server server) {
        return server.url() + "&locking=pessimistic";
    }
}
