#!/usr/bin/env bats
# Each way of installing gives a program that does the main job with its sources gone.
load ../common
load job

# A copy, because these builds write into their source directory.
setup() {
	common_setup
	need git
	git -c safe.directory='*' -C "$SOURCE_DIR" rev-parse HEAD >/dev/null || cannot_run "not a git checkout"
	git config --global safe.directory '*'
	git clone -q "file://$SOURCE_DIR" checkout
}

install_from() {
	mkdir objects
	(cd objects && "../$1/configure" -q --prefix="$PWD/../prefix" CFLAGS=-O0 && make -s -j2 install)
}

@test "a clone installs, works without the checkout, and uninstalls cleanly" {
	autoreconf -i checkout
	install_from checkout
	mv checkout gone
	does_its_job prefix/bin/iotrace
	[ -f prefix/share/man/man1/iotrace.1 ]
	mv gone checkout
	make -s -C objects uninstall
	same "$(find prefix ! -type d)" ""
}

@test "the tarball installs and works" {
	(cd checkout && autoreconf -i && ./configure -q && make -s dist)
	tar -xf checkout/iotrace-*.tar.gz
	rm -rf checkout
	install_from iotrace-*
	rm -rf iotrace-* objects
	does_its_job prefix/bin/iotrace
}

@test "the Debian package passes lintian and works" {
	need dpkg-buildpackage lintian
	dpkg-deb -x "$(BUILD_DIR=$PWD/objects checkout/scripts/build-deb | tail -n 1)" root
	rm -rf checkout objects
	does_its_job root/usr/bin/iotrace
}

@test "the static build works in a root that holds no library" {
	mkdir -p root/proc
	cp "$(BUILD_DIR=$PWD/objects checkout/scripts/build-static | tail -n 1)" root/
	rm -rf checkout objects
	does_its_job root/iotrace
	run -0 unshare -rmpf --mount-proc="$PWD/root/proc" chroot root /iotrace -k -e write /iotrace --version
	contains "$output" 'write(1<pipe:'
}
