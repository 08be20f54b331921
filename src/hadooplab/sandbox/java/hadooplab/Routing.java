package hadooplab;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Properties;
import java.util.function.Supplier;

/** Points System's streams and properties at whichever call the current thread serves. */
final class Routing {
    static void install() {
        PrintStream log = System.err;
        System.setOut(new Routed(() -> Call.current() instanceof Call call ? call.out : log));
        System.setErr(new Routed(() -> Call.current() instanceof Call call ? call.err : log));
        System.setIn(new InputStream() {
            private InputStream target() { return Call.current() instanceof Call call ? call.in : nullInputStream(); }
            @Override public int read() throws IOException { return target().read(); }
            @Override public int read(byte[] into, int offset, int size) throws IOException { return target().read(into, offset, size); }
        });
        var properties = new Properties() {
            @Override
            public String getProperty(String name) {
                String own = Call.current() instanceof Call call ? call.properties.get(name) : null;
                return own != null ? own : super.getProperty(name);
            }
        };
        properties.putAll(System.getProperties());
        System.setProperties(properties);
    }

    /** Overrides every method that locks: one lock for all would let a slow reader stall the rest. */
    private static final class Routed extends PrintStream {
        private final Supplier<PrintStream> target;

        Routed(Supplier<PrintStream> target) {
            super(OutputStream.nullOutputStream());
            this.target = target;
        }

        @Override public void close() { flush(); }
        @Override public void flush() { target.get().flush(); }
        @Override public boolean checkError() { return target.get().checkError(); }
        @Override public void write(int value) { target.get().write(value); }
        @Override public void write(byte[] bytes, int offset, int size) { target.get().write(bytes, offset, size); }
        @Override public PrintStream format(String format, Object... args) { return target.get().format(format, args); }
        @Override public PrintStream format(Locale locale, String format, Object... args) { return target.get().format(locale, format, args); }
        @Override public void println() { target.get().println(); }
        @Override public void print(boolean value) { target.get().print(value); }
        @Override public void print(char value) { target.get().print(value); }
        @Override public void print(int value) { target.get().print(value); }
        @Override public void print(long value) { target.get().print(value); }
        @Override public void print(float value) { target.get().print(value); }
        @Override public void print(double value) { target.get().print(value); }
        @Override public void print(char[] value) { target.get().print(value); }
        @Override public void print(String value) { target.get().print(value); }
        @Override public void print(Object value) { target.get().print(value); }
        @Override public void println(boolean value) { target.get().println(value); }
        @Override public void println(char value) { target.get().println(value); }
        @Override public void println(int value) { target.get().println(value); }
        @Override public void println(long value) { target.get().println(value); }
        @Override public void println(float value) { target.get().println(value); }
        @Override public void println(double value) { target.get().println(value); }
        @Override public void println(char[] value) { target.get().println(value); }
        @Override public void println(String value) { target.get().println(value); }
        @Override public void println(Object value) { target.get().println(value); }
    }
}
