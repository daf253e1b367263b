// Writes single bytes from two lines: through a library, and directly. Usage: Shop COUNT
package shop;

import java.io.FileOutputStream;
import java.io.IOException;
import journal.Journal;

public class Shop {
    static void sell(FileOutputStream out) throws IOException {
        Journal.append(out); // through the library
        out.write('s'); // directly
    }

    public static void main(String[] arguments) throws IOException {
        try (FileOutputStream out = new FileOutputStream("sales")) {
            for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
                sell(out);
        }
    }
}
