package hadooplab.hadoop;

import hadooplab.Call;
import java.security.PrivilegedAction;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** Runs a Hadoop command's own main class. Arguments: user (or empty), class, its arguments. */
public final class Client {
    public static void main(String[] args) throws Throwable {
        // A new identity gets new FileSystem objects, and so this caller's working folder.
        String name = args[0].isEmpty() ? UserGroupInformation.getLoginUser().getShortUserName() : args[0];
        var user = UserGroupInformation.createRemoteUser(name);
        Throwable failure = user.doAs((PrivilegedAction<Throwable>) () -> {
            try {
                Call.runMain(List.of(args).subList(1, args.length));
                return null;
            } catch (Throwable thrown) {
                return thrown;
            }
        });
        // What a JVM's shutdown hook would do; it also removes a half-copied file.
        Thread.interrupted();
        FileSystem.closeAllForUGI(user);
        if (failure != null) throw failure;
    }
}
