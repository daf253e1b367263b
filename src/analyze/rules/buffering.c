#include "analyze/rules/buffering.h"

#include "analyze/rules/source_language.h"
#include "base/match.h"

enum { GOOD_SIZE = 64 * 1024 };

/* A remedy for calls that come through a certain library or function. The first match counts. */
struct library_remedy {
	enum source_language language;
	const char *through; /* see cause_passes_through() */
	const char *remedy;
};

static const char pool_remedy[] = "each task is a message of its own: give Pool.map, imap or "
				  "Executor.map a larger chunksize, or put lists on a Queue";

static const struct library_remedy library_reads[] = {
	{SOURCE_PYTHON, "multiprocessing/connection", pool_remedy},
	{SOURCE_PYTHON, "subprocess.py",
	 "leave out bufsize=0, so that the pipe is read through a buffer"},
	{SOURCE_JAVA, "RandomAccessFile",
	 "RandomAccessFile has no buffer: read blocks into a byte[] or a ByteBuffer"},
	{SOURCE_JAVA, "FileChannel",
	 "read into a larger ByteBuffer, or through a BufferedInputStream"},
	{0},
};

static const struct library_remedy library_writes[] = {
	{SOURCE_PYTHON, "multiprocessing/connection", pool_remedy},
	{SOURCE_PYTHON, "/logging/",
	 "logging.FileHandler and StreamHandler flush each record: raise the level, or override the handler's flush()"},
	{SOURCE_JAVA, "java.util.logging",
	 "FileHandler and ConsoleHandler flush each record: raise the level, or use a StreamHandler"},
	{SOURCE_JAVA, "PrintStream",
	 "print to a PrintWriter around a BufferedWriter, without autoflush"},
	{SOURCE_JAVASCRIPT, "internal/console",
	 "each console.log is one write: join the lines, and log them at once"},
	{SOURCE_RUST, "io/stdio.rs",
	 "println! writes each line: use writeln! on a BufWriter around stdout().lock()"},
	{SOURCE_RUST, "io::stdio",
	 "println! writes each line: use writeln! on a BufWriter around stdout().lock()"},
	{SOURCE_CXX, "flush",
	 "end lines with '\\n', not std::endl, which flushes; std::cerr and std::unitbuf flush too"},
	{SOURCE_CXX, "endl", "end lines with '\\n', not std::endl, which flushes"},
	{0},
};

static const remedy_table language_reads = {
	[SOURCE_UNKNOWN] = "read larger blocks into a buffer",
	[SOURCE_C] = "read larger blocks into a buffer, or use fread",
	[SOURCE_CXX] = "read through a std::ifstream with its buffer, or read larger blocks",
	[SOURCE_RUST] = "wrap the reader in a BufReader, or take it whole with fs::read",
	[SOURCE_GO] = "wrap the reader in a bufio.Reader or bufio.Scanner",
	[SOURCE_PYTHON] = "read through a buffered open(), not os.read or buffering=0",
	[SOURCE_JAVA] = "wrap the stream in a BufferedInputStream or BufferedReader",
	[SOURCE_JAVASCRIPT] = "use fs.readFile, or fs.createReadStream with a large highWaterMark",
	[SOURCE_PERL] = "use read or readline, not sysread",
	[SOURCE_RUBY] = "use read or each_line, not sysread",
	[SOURCE_SHELL] = "the shell's read takes a byte at a time: let awk or sed do the loop, or "
			 "take the input whole with $(cat)",
};

static const remedy_table language_writes = {
	[SOURCE_UNKNOWN] = "buffer them",
	[SOURCE_C] = "buffer them, as fwrite does",
	[SOURCE_CXX] = "write through a std::ofstream, and end lines with '\\n', not std::endl",
	[SOURCE_RUST] = "wrap the writer in a BufWriter, and flush it once at the end",
	[SOURCE_GO] = "wrap the writer in a bufio.Writer, and Flush it once at the end",
	[SOURCE_PYTHON] = "write through a buffered open(), without flush(), os.write or -u",
	[SOURCE_JAVA] = "wrap the stream in a BufferedOutputStream or BufferedWriter, and flush it "
			"less often",
	[SOURCE_JAVASCRIPT] =
		"join the pieces before writing, or write to one fs.createWriteStream "
		"and cork() it",
	[SOURCE_PHP] = "each fwrite or echo is one write: join the pieces first, or use ob_start",
	[SOURCE_PERL] = "use print without $| or autoflush, not syswrite",
	[SOURCE_RUBY] = "use write with sync = false, not syswrite",
	[SOURCE_SHELL] = "each echo or printf is one write: collect the text and print it once, or "
			 "let awk do the loop",
};

static const char dd_remedy[] = "give dd a larger block, such as bs=64K";

static const char *library_remedy(const struct cause *cause, const struct library_remedy *each)
{
	for (enum source_language language = cause_language(cause); each->remedy; each++)
		if (each->language == language && cause_passes_through(cause, each->through))
			return each->remedy;
	return NULL;
}

/* Whether the program itself uses C's streams. */
static bool is_stdio(const struct cause *cause)
{
	static const char *const parts[] = {"get", "put", "scanf", "printf", "fread", "fwrite"};

	if (cause_language(cause) > SOURCE_CXX || strstr(cause->via, "::"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (strstr(cause->via, parts[i]))
			return true;
	/* An inlined getc or putc enters glibc by no public name. */
	return cause_passes_through(cause, "_IO_file_");
}

static const char *read_remedy(const struct cause *cause)
{
	const char *remedy = library_remedy(cause, library_reads);

	if (remedy)
		return remedy;
	if (cause->software == SOFTWARE_DD)
		return dd_remedy;
	return is_stdio(cause) ? "give the stream a buffer with setvbuf"
			       : remedy_for(cause, language_reads);
}

static const char *write_remedy(const struct cause *cause)
{
	const char *remedy =
		strcmp(cause->via, "fflush") ? library_remedy(cause, library_writes) : NULL;

	if (remedy)
		return remedy;
	if (cause->software == SOFTWARE_DD)
		return dd_remedy;
	if (cause_language(cause) <= SOURCE_CXX && strstr(cause->via, "flush"))
		return "flush less often, so that the buffer can fill";
	if (is_stdio(cause))
		return "the stream is unbuffered or line-buffered: give it a full buffer with setvbuf";
	return remedy_for(cause, language_writes);
}

static void put_gain(struct buffer *out, const struct cause *cause, const char *noun)
{
	int64_t calls = cause->files + (cause->sum.bytes - 1) / GOOD_SIZE;

	buffer_printf(out, "; 64 KiB %s would need %s", noun, counted(calls, "call").text);
}

void put_read_advice(struct buffer *out, const struct cause *cause)
{
	buffer_puts(out, read_remedy(cause));
	put_gain(out, cause, "reads");
}

/* Whether it is a database's record of changes, which must be written before they are confirmed. */
static bool is_journal(const struct cause *cause)
{
	static const char *const suffixes[] = {".aof", ".wal", "-wal", "-journal"};
	const char *path = cause_path(cause);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (has_suffix(path, suffixes[i]))
			return true;
	/* One sync may only finish a file; several show that its parts must last. */
	return cause->file->key.row->counters.syncs > 1;
}

void put_write_advice(struct buffer *out, const struct cause *cause)
{
	if (has_suffix(cause_path(cause), ".aof") && cause_is_redis(cause)) {
		buffer_puts(out, "each command is written before its reply, so that a crash loses "
				 "none: let clients send commands in a pipeline or in MULTI");
	} else if (is_journal(cause)) {
		buffer_puts(out, "the file is meant to survive a crash, which would lose what a "
				 "buffer holds: group the changes, and write each group before "
				 "confirming it");
	} else {
		buffer_puts(out, write_remedy(cause));
		put_gain(out, cause, "writes");
		if (cause->file->key.row->kind == KIND_FILE && cause->software != SOFTWARE_DD)
			buffer_puts(out, ", but a crash loses what is not yet written");
	}
}
