// Stands for a dependency of Shop, in a jar of its own.
package journal;

import java.io.IOException;
import java.io.OutputStream;

public class Journal {
    public static void append(OutputStream out) throws IOException {
        out.write('j');
    }
}
