package hadooplab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/** The resident JVM. It runs any main class for callers on a Unix socket; see wire.py. */
public final class Host {
    static final Set<String> ready = ConcurrentHashMap.newKeySet();
    private static final AtomicInteger running = new AtomicInteger();
    private static volatile long lastUse = System.nanoTime();

    /** The argument is the socket's path. */
    public static void main(String[] args) throws Exception {
        Routing.install();
        Agent.hooks.getField("onExit").set(null, (IntConsumer) Call::interceptExit);
        Path socket = Path.of(args[0]);
        var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        var idleLimit = Duration.ofSeconds(Long.parseLong(System.getenv("HADOOPLAB_IDLE_SECONDS")));
        Thread.ofPlatform().daemon().start(() -> stopWhenIdle(socket, idleLimit));
        if (System.getenv("HADOOPLAB_DOOR_PORT") instanceof String port) {
            var door = ServerSocketChannel.open().bind(new InetSocketAddress(Integer.parseInt(port)));
            Thread.ofPlatform().start(() -> listen(door, System.getenv("HADOOPLAB_DOOR_SECRET").getBytes()));
        }
        listen(server, new byte[0]);
    }

    private static void listen(ServerSocketChannel server, byte[] secret) {
        while (true) {
            try {
                SocketChannel caller = server.accept();
                Thread.ofPlatform().name("caller").start(() -> serve(caller, secret));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    /** Somebody is using this JVM, through a command or a web page. */
    public static void touch() {
        lastUse = System.nanoTime();
    }

    private static void serve(SocketChannel caller, byte[] secret) {
        running.incrementAndGet();
        try (caller) {
            if (secret.length > 0) caller.setOption(StandardSocketOptions.TCP_NODELAY, true);
            new Call(caller).serve(secret);
        } catch (IOException | InterruptedException _) {
            // The caller left before asking for anything.
        } finally {
            touch();
            running.decrementAndGet();
        }
    }

    private static void stopWhenIdle(Path socket, Duration limit) {
        try {
            do {
                Thread.sleep(limit.dividedBy(20));
                if (running.get() > 0 || ProcessHandle.current().children().findAny().isPresent()) touch();
            } while (System.nanoTime() - lastUse < limit.toNanos());
            System.err.println("Stopping after " + limit.toSeconds() + " idle seconds.");
            Files.deleteIfExists(socket);
        } catch (IOException | InterruptedException failure) {
            failure.printStackTrace();
        }
        System.exit(0);
    }

    /** Deletes files that a command left for the JVM's exit to remove. */
    public static final class Delete {
        public static void main(String[] files) throws IOException {
            for (String file : files) Files.deleteIfExists(Path.of(file));
        }
    }

    /** Marks the named services as ready, and prints all that are. */
    public static final class Ready {
        public static void main(String[] services) {
            ready.addAll(Arrays.asList(services));
            System.out.println(String.join(" ", ready));
        }
    }
}
