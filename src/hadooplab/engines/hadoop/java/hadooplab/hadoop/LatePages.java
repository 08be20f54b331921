package hadooplab.hadoop;

import java.io.IOException;
import org.apache.hadoop.http.HttpServer2;
import org.eclipse.jetty.server.Server;

/** Lets a job begin while its master's web pages are still starting. An early visitor just waits. */
public final class LatePages {
    public static void start(HttpServer2 site) throws IOException {
        try {
            // The master reports its port at once, so that part cannot wait.
            var openListeners = HttpServer2.class.getDeclaredMethod("openListeners");
            openListeners.setAccessible(true);
            openListeners.invoke(site);
        } catch (ReflectiveOperationException failure) {
            throw new IOException(failure);
        }
        Server server = site.getWebAppContext().getServer();
        Thread.ofPlatform().daemon().start(() -> {
            try {
                server.start();
            } catch (Exception failure) {
                failure.printStackTrace();
            }
        });
    }
}
