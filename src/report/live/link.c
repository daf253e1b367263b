#include "report/live/link.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/status.h"

union one_fd {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

void link_tell(int link, enum link_word word, int fd)
{
	union one_fd control = {0};
	struct iovec data = {&word, sizeof(word)};
	struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};

	if (fd >= 0) {
		control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(fd)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS};
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	/* If this fails the other end is gone, which link_hear() then says. */
	sendmsg(link, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

enum link_word link_hear(int link, bool wait, int *fd)
{
	enum link_word word;
	union one_fd control = {0};
	struct iovec data = {&word, sizeof(word)};
	struct msghdr message = {.msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control)};
	ssize_t size = recvmsg(link, &message, MSG_CMSG_CLOEXEC | (wait ? 0 : MSG_DONTWAIT));

	*fd = -1;
	/* ECONNRESET says that the other end left something unread. Its last word still follows. */
	if (size < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET))
		return LINK_SILENT;
	if (size != sizeof(word))
		return LINK_CLOSED;
	if (control.header.cmsg_len == CMSG_LEN(sizeof(*fd)))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return word;
}

static bool send_whole(int link, const void *data, size_t size)
{
	return !size || send(link, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

/* A stop signal cuts even MSG_WAITALL short. */
static bool receive_whole(int link, void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = recv(link, (char *)data + done, size - done, 0);

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

bool link_send_screen(int link, const struct live_state *state, const struct buffer *text)
{
	return send_whole(link, state, sizeof(*state)) &&
	       send_whole(link, &text->size, sizeof(text->size)) &&
	       send_whole(link, text->data, text->size);
}

bool link_receive_screen(int link, struct live_state *state, struct buffer *text)
{
	struct live_state received;
	size_t size;

	text->size = 0;
	if (!receive_whole(link, &received, sizeof(received)) ||
	    !receive_whole(link, &size, sizeof(size)) ||
	    !receive_whole(link, buffer_reserve(text, size), size))
		return false;
	text->size = size;
	*state = received;
	return true;
}

pid_t link_fork(int *fds, int count)
{
	pid_t child = fork();
	sigset_t all;

	if (child)
		return child;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	for (int i = 0; i < count; i++)
		fds[i] = fcntl(fds[i], F_DUPFD, count);
	for (int i = 0; i < count; i++)
		if (dup2(fds[i], i) < 0)
			_exit(STATUS_FAILED);
	closefrom(count);
	setlocale(LC_CTYPE, "");
	return 0;
}
