package sun.nio.ch;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntConsumer;

/** What the patched JDK methods call. It joins java.base, which cannot see the class path. */
public final class HadooplabHooks {
    public static volatile IntConsumer onExit;
    private static final String[] SOCKET_TABLES = {"/proc/self/net/tcp", "/proc/self/net/tcp6"};

    public static void exit(int status) {
        if (onExit != null) onExit.accept(status);
    }

    public static InetAddress loopbackFor(InetAddress wanted) {
        return wanted.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : wanted;
    }

    /** Shuts a connection made by another local user. Only Linux says who made it. */
    public static SocketChannel ownerOnly(SocketChannel channel) throws IOException {
        if (channel.getRemoteAddress() instanceof InetSocketAddress peer
                && new File(SOCKET_TABLES[0]).exists()
                && !isOwners(peer.getPort(), ((InetSocketAddress) channel.getLocalAddress()).getPort())) {
            // Servers expect an open channel from accept(); this one reads as already ended.
            channel.shutdownInput();
            channel.shutdownOutput();
        }
        return channel;
    }

    private static boolean isOwners(int peerPort, int ourPort) throws IOException {
        String owner = Files.getAttribute(Path.of("/proc/self"), "unix:uid").toString();
        String from = column(peerPort);
        String to = column(ourPort);
        // The kernel hands the table out in pieces, so a busy moment can skip a row.
        for (int attempt = 0; attempt < 3; attempt++) {
            for (String table : SOCKET_TABLES) {
                if (!new File(table).exists()) continue;
                try (var rows = new BufferedReader(new FileReader(table))) {
                    for (String row; (row = rows.readLine()) != null; ) {
                        if (!row.contains(from)) continue;
                        String[] field = row.trim().split(" +");
                        boolean closed = field[9].equals("0"); // such rows all claim uid 0
                        if (field[1].endsWith(from) && field[2].endsWith(to) && !closed) {
                            // Root is let in: WSL and container engines forward ports as root.
                            return field[7].equals(owner) || field[7].equals("0");
                        }
                    }
                }
            }
        }
        return false;
    }

    /** An IPv4 loopback address and port, as the socket table spells them. */
    private static String column(int port) {
        return "0100007F:".concat(Integer.toHexString(0x10000 | port).substring(1).toUpperCase());
    }
}
