# Unpacks Debian packages into folders, without root. $work names an empty directory for apt.
: "${work:?}"

# These only draw in interpreters and tools that nothing here runs.
UNWANTED_PACKAGES=(python3 dpkg)

# write_apt_config ARCHITECTURE: the machine's sources and settings, with none of its state or hooks.
write_apt_config() {
	local name

	mkdir -p "$work/apt/lists/partial"
	for name in "${UNWANTED_PACKAGES[@]}"; do
		printf '%s\n' "Package: $name" 'Status: install ok installed' 'Version: 99:0' \
			"Architecture: $1" 'Multi-Arch: allowed' ''
	done >"$work/apt/status"
	cat >"$work/apt/config" <<-END
		#clear APT::Architectures;
		#clear APT::Update;
		APT::Architecture "$1";
		APT::Architectures { "$1"; };
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::GzipIndexes "false";
		Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
		Debug::NoLocking "true";
		Dir::State "$work/apt";
		Dir::State::status "$work/apt/status";
		Dir::Cache "$work/apt";
		Dir::Cache::pkgcache "pkgcache.bin";
	END
}

# use_release CODENAME: takes that release from the mirror that serves the machine's own.
use_release() {
	local mirror

	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	if [ -z "$mirror" ]; then
		echo "${0##*/}: apt knows no Debian mirror: on Debian, have root run apt-get update" >&2
		return 1
	fi
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
		>"$work/apt/sources.list"
	cat >>"$work/apt/config" <<-END
		Dir::Etc::SourceList "$work/apt/sources.list";
		Dir::Etc::SourceParts "/dev/null";
	END
}

private_apt() {
	"$1" -c "$work/apt/config" -qq "${@:2}"
}

# unpack DIRECTORY PACKAGE...: with all that they depend on.
unpack() {
	local root=$1 archives package
	shift
	archives=$(mktemp -d -p "$work")
	mkdir -p "$archives/partial" "$root"/usr/{bin,sbin,lib,lib64}
	ln -s usr/bin usr/sbin usr/lib usr/lib64 "$root"
	private_apt apt-get install -y --download-only -o Dir::Cache::archives="$archives" "$@"
	for package in "$archives"/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x -C "$root" --keep-directory-symlink \
			--no-same-owner --exclude=./usr/share --exclude=gconv
	done
}

# unpack_sysroot DIRECTORY PACKAGE...: for a compiler's --sysroot, so no link leads out of it.
unpack_sysroot() {
	local link

	unpack "$@"
	find "$1" -lname '/*' | while read -r link; do
		ln -sfnr "$1$(readlink "$link")" "$link"
	done
}
