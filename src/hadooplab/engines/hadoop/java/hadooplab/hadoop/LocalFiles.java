package hadooplab.hadoop;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** As system calls, what Hadoop would start a program for: some eighty times in each job. */
public final class LocalFiles {
    public static void setPermission(RawLocalFileSystem files, Path path, FsPermission permission) throws IOException {
        Files.setAttribute(files.pathToFile(path).toPath(), "unix:mode", (int) permission.toShort());
    }

    public static String readLink(File file) {
        try {
            return file == null || !Files.isSymbolicLink(file.toPath()) ? "" : Files.readSymbolicLink(file.toPath()).toString();
        } catch (IOException _) {
            return ""; // as Hadoop's own does
        }
    }
}
