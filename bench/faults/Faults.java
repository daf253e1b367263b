import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Faults NAME bad|fixed: a planted fault, named as its finding, or its fix. */
public class Faults {
    static void smallReads(boolean fixed) throws IOException {
        InputStream file = new FileInputStream("data.bin");
        try (InputStream input = fixed ? new BufferedInputStream(file) : file) {
            byte[] record = new byte[8];
            long sum = 0;
            while (input.read(record) > 0) {
                sum += record[0];
            }
            System.out.println(sum);
        }
    }

    static void smallWrites(boolean fixed) throws IOException {
        OutputStream file = new FileOutputStream("out.log");
        try (OutputStream output = fixed ? new BufferedOutputStream(file) : file) {
            for (int i = 0; i < 100000; i++) {
                output.write(i);
            }
        }
    }

    public static void main(String[] words) throws IOException {
        if (words[0].equals("small-reads")) {
            smallReads(words[1].equals("fixed"));
        } else {
            smallWrites(words[1].equals("fixed"));
        }
    }
}
