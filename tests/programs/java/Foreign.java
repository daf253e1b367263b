// Marks a trail (see Trails) from a comparison that libc's qsort calls. Needs Java 22 or later.
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

public class Foreign {
    static int compare(MemorySegment left, MemorySegment right) {
        Trails.mark();
        return 0;
    }

    public static void main(String[] arguments) throws Throwable {
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor comparison = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        MethodHandle compare = MethodHandles.lookup()
                .findStatic(Foreign.class, "compare", comparison.toMethodType());
        MethodHandle qsort = linker.downcallHandle(linker.defaultLookup().findOrThrow("qsort"),
                FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
        MemorySegment stub = linker.upcallStub(compare, comparison, Arena.global());
        for (int i = 0; i < 300; i++)
            qsort.invokeExact(Arena.global().allocate(8), 2L, 4L, stub);
        Trails.printAccounts();
    }
}
