import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Writes eight files from eight threads, amid collections and null dereferences. */
public class Writers {
    static volatile String sometimesNull;

    static void write(String name) {
        try (FileOutputStream out = new FileOutputStream(name)) {
            for (int i = 0; i < 200; i++)
                out.write(new byte[100_000], 0, 100);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread[] threads = new Thread[8];
        int nulls = 0;

        for (int i = 0; i < threads.length; i++) {
            String name = "part" + i;
            threads[i] = new Thread(() -> write(name));
            threads[i].start();
        }
        for (int i = 0; i < 100_000; i++) {
            sometimesNull = i % 1000 == 0 ? null : "";
            try {
                nulls += sometimesNull.length();
            } catch (NullPointerException expected) {
                nulls++;
            }
        }
        for (Thread thread : threads)
            thread.join();
        System.out.println(nulls);
        System.exit(new ProcessBuilder("wc", "-c", "part7").inheritIO().start().waitFor());
    }
}
