// Opens the missing files trail/0, trail/1 and so on from many kinds of stack, and at the end prints
// the JVM's own account of each stack as a line of JSON. Usage: Trails MODE ROUNDS
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

public class Trails {
    static final List<List<String>> accounts = new ArrayList<>();
    static final StackWalker walker = StackWalker.getInstance(StackWalker.Option.SHOW_HIDDEN_FRAMES);

    public static void mark() {
        try {
            new FileInputStream(accountForCallers()).close();
        } catch (IOException missing) {
            accountForCallees(missing);
        }
    }

    static String accountForCallers() {
        List<String> frames = new ArrayList<>();
        walker.forEach(frame -> frames.add(describe(frame.toStackTraceElement())));
        frames.remove(0);
        accounts.add(frames);
        return "trail/".concat(Integer.toString(accounts.size() - 1));
    }

    // The exception was made by the native method that called the kernel.
    static void accountForCallees(IOException missing) {
        StackTraceElement[] trace = missing.getStackTrace();
        for (int i = 0; !trace[i].getMethodName().equals("mark"); i++)
            accounts.get(accounts.size() - 1).add(i, describe(trace[i]));
    }

    static String describe(StackTraceElement frame) {
        return new StringBuilder("\"").append(frame.getClassName().split("/")[0]).append('.')
                .append(frame.getMethodName()).append(' ').append(frame.getFileName()).append(':')
                .append(Math.max(frame.getLineNumber(), 0)).append('"').toString();
    }

    static void inner() {
        mark();
    }

    static void twoLines() {
        inner();
        // Eight lines or more between two statements
        // take the long form of an entry
        // in the line table,
        // as does
        // a loop's step
        // back to
        // its head.
        for (int i = 0; i < 2; i++)
            inner();
    }

    static synchronized long recurse(int depth, long a, long b, long c, long d, long e, long f, long g) {
        if (depth > 0)
            return recurse(depth - 1, b, c, d, e, f, g, a) + 1;
        mark();
        return a;
    }

    public static void reflected() {
        mark();
    }

    static class Initialised {
        static int value = 1;

        static {
            mark();
        }
    }

    static class Shape {
        int sides() {
            return 0;
        }
    }

    public static class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    // Loading Square makes the JVM give up the compiled code of the frames that are on the stack.
    static int outdate(Shape shape, String name) throws Exception {
        int sides = shape.sides();
        loadAndMark(name);
        return sides;
    }

    static void loadAndMark(String name) throws Exception {
        Class.forName(name);
        mark();
    }

    static void kinds(int rounds) throws Exception {
        Runnable lambda = () -> inner();
        for (int i = 0; i < rounds; i++) {
            twoLines();
            lambda.run();
            recurse(i % 3, 1, 2, 3, 4, 5, 6, 7);
            outdate(new Shape(), i == rounds - 2 ? "Trails$Square" : "Trails$Shape");
            if (i % 8 == 0)
                Trails.class.getMethod("reflected").invoke(null);
        }
        Initialised.value++;
        Thread thread = new Thread(Trails::twoLines);
        thread.start();
        thread.join();
    }

    // These differ only in name and line, so each fits the memory that another has left.
    public static class Plugin0 implements Runnable { public void run() { mark(); } }
    public static class Plugin1 implements Runnable { public void run() { mark(); } }
    public static class Plugin2 implements Runnable { public void run() { mark(); } }

    static class Loader extends ClassLoader {
        Runnable plugin(int number) throws Exception {
            String file = "Trails$Plugin".concat(Integer.toString(number)).concat(".class");
            try (InputStream in = Trails.class.getResourceAsStream(file)) {
                byte[] bytes = in.readAllBytes();
                return (Runnable) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
            }
        }
    }

    static void runPlugin(int number, int calls) throws Exception {
        Runnable plugin = new Loader().plugin(number);
        for (int i = 0; i < calls; i++)
            plugin.run();
    }

    static void reload(int calls) throws Exception {
        for (int i = 0; i < 9; i++) {
            runPlugin(i % 3, calls);
            System.gc();
            System.gc();
        }
    }

    static Instrumentation agent;

    public static void premain(String options, Instrumentation instrumentation) {
        agent = instrumentation;
    }

    // Moves run() to another line. Its LineNumberTable has 6 bytes, for one entry at offset 0.
    static void redefine(int calls) throws Exception {
        byte[] bytes = Trails.class.getResourceAsStream("Trails$Plugin0.class").readAllBytes();
        int line = new String(bytes, StandardCharsets.ISO_8859_1).lastIndexOf("\0\0\0\6\0\1\0\0") + 9;
        for (int i = 1; i <= 20; i++) {
            bytes[line] = (byte) i;
            agent.redefineClasses(new ClassDefinition(Plugin0.class, bytes));
            for (int k = 0; k < calls; k++)
                new Plugin0().run();
            System.gc();
        }
    }

    // A virtual thread gets its frames back from the heap only as it returns to them.
    static void yieldAndMark(int depth) {
        if (depth > 0)
            yieldAndMark(depth - 1);
        else
            Thread.yield();
        if (depth % 50 == 0)
            mark();
    }

    static void virtual(int rounds, Runnable task) throws Exception {
        ExecutorService threads = (ExecutorService) Executors.class
                .getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (int i = 0; i < rounds; i++)
            threads.submit(task).get();
        threads.shutdown();
        threads.awaitTermination(1, TimeUnit.HOURS);
    }

    public static void main(String[] arguments) throws Exception {
        int rounds = Integer.parseInt(arguments[1]);
        switch (arguments[0]) {
            case "kinds" -> kinds(rounds);
            case "reload" -> reload(rounds);
            case "virtual" -> virtual(rounds, Trails::twoLines);
            case "yield" -> virtual(rounds, () -> yieldAndMark(100));
            case "redefine" -> redefine(rounds);
            case "wait" -> {
                kinds(rounds);
                accounts.clear();
                System.err.println("ready");
                System.in.read();
                kinds(8);
            }
            default -> throw new IllegalArgumentException(arguments[0]);
        }
        printAccounts();
    }

    public static void printAccounts() {
        StringBuilder text = new StringBuilder();
        for (List<String> frames : accounts)
            text.append(frames).append('\n');
        System.out.print(text);
    }
}
