#!/bin/bash
# Keep the data folder encrypted with ext4's own encryption (fscrypt). docs/encryption.md gives the design.
# It is installed as wmft-encryption.
set -euo pipefail
shopt -s nullglob inherit_errexit
umask 022
export PATH=/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8 TPM2TOOLS_TCTI=device:/dev/tpmrm0

here=$(realpath "$(dirname "$0")")
data=/var/lib/wmft
state=/var/lib/wmft-encryption
copy=$state/copy         # becomes the data folder once it is whole
plain=$state/plain       # the original, from then until it is wiped
sealed=$state/sealed.tar # the recovery key, which only this PC's TPM can read from it
private=$state/private   # encrypted like the data folder, and root's alone
temporary=$state/tmp     # encrypted too: the application's TMPDIR
unlocked_flag=/run/wmft-unlocked
program=/usr/local/sbin/wmft-encryption
boot_menu=/boot/grub/grub.cfg
boot_menu_lock=/etc/grub.d/01_wmft
prompt_terminal=8 # not the first, so that a hub keeps its login prompt
min_passphrase_length=12
spare_bytes=500000000

fail() {
    echo "wmft-encryption: $*" >&2
    exit 2
}
running() { [[ -d /run/systemd/system ]]; }
has_tpm() { [[ -e /dev/tpmrm0 ]]; }
file_system() { findmnt --noheadings --first-only --nofsroot --output "$1" --target "${2:-/var/lib}"; }
is_encrypted() { [[ $(lsattr -d $data 2>/dev/null) == *E*\ * ]]; }
is_unlocked() { [[ $(fscrypt status $data) == *'Unlocked: Yes'* ]]; }
saved_method() { cat $state/method 2>/dev/null || true; }

disk_is_encrypted() {
    local device
    device=$(file_system SOURCE $data || file_system SOURCE)
    [[ $(lsblk --inverse --noheadings --output TYPE "$device" 2>/dev/null) == *crypt* ]]
}

# Replace a file with standard input, so that a power cut leaves the old content or the new.
put() {
    install -D -m "$1" /dev/stdin "$2.new"
    sync "$2.new"
    mv "$2.new" "$2"
    sync "$(dirname "$2")"
}

# Held until the script ends. A service that starts meanwhile waits for it, in unlock-wmft.service.
take_lock() {
    exec 9>/run/wmft-encryption.lock
    flock 9
}

# --- The TPM

# The key is bound to no measurement, so no update can lock it. Both objects are "noda": otherwise the TPM
# counts each power cut as a wrong guess, and after a few refuses to work. systemd-cryptenroll 252 cannot do that.
tpm_parent() {
    tpm2_createprimary -Q -C o -G ecc256:aes128cfb -c "$work/parent" \
        -a 'restricted|decrypt|fixedtpm|fixedparent|sensitivedataorigin|userwithauth|noda'
}

unseal() {
    tar -xmf "$1" -C "$work" && tpm_parent &&
        tpm2_load -Q -C "$work/parent" -u "$work/public" -r "$work/private" -c "$work/key" &&
        tpm2_unseal -c "$work/key"
}

seal() {
    tpm_parent &&
        tpm2_create -Q -C "$work/parent" -a 'fixedtpm|fixedparent|userwithauth|noda' \
            -i $private/recovery-key -u "$work/public" -r "$work/private" &&
        tar -cf "$work/sealed" -C "$work" public private &&
        [[ $(unseal "$work/sealed") == "$(<$private/recovery-key)" ]] &&
        put 600 $sealed <"$work/sealed"
}

# --- Keys

# Forty digits (132 bits), which are typed alike on most keyboards.
new_recovery_key() { shuf --random-source=/dev/urandom -r -n 40 -i 0-9 | in_groups; }
in_groups() { tr -cd 0-9 | sed -E 's/.{5}/&-/g; s/-$//'; }

show_recovery_key() {
    printf '\n    Recovery key:  %s\n\n' "$(<$private/recovery-key)"
    echo "Write it down, and keep it away from this PC. If the PC fails, nothing else opens its disk."
}

# fscrypt calls each secret that opens a folder a protector. This lists their ids, for names that match.
protectors() {
    fscrypt status "$1" | awk -v name="\"wmft-${2:-}" -v mount="$(file_system TARGET)" \
        'index($0, name) {print mount ":" $1}'
}

try_secret() {
    local protector
    for protector in $(protectors "$1" "$2"); do
        if fscrypt unlock --quiet --unlock-with="$protector" "$1" <<<"$3" 2>/dev/null; then return; fi
    done
    return 1
}

try_tpm() {
    local key
    [[ -e $sealed ]] && has_tpm && key=$(unseal $sealed) && try_secret $data recovery "$key"
}

try_typed() {
    try_secret $data passphrase "$1" || try_secret $data recovery "$(in_groups <<<"$1")" || return 1
    if [[ $(saved_method) == tpm ]] && has_tpm && seal; then
        echo "From now on, this PC opens the records by itself."
    fi
}

read_new_passphrase() {
    local again
    IFS= read -rsp "The passphrase to type at each start: " passphrase || true
    ((${#passphrase} >= min_passphrase_length)) ||
        fail "the passphrase needs $min_passphrase_length characters or more"
    if [[ -t 0 ]]; then
        IFS= read -rsp $'\nOnce more: ' again
        echo
        [[ $again == "$passphrase" ]] || fail "the two passphrases differ"
    fi
}

# Make the TPM or the passphrase the daily way into a folder, and only then take the earlier way out.
enrol() {
    local folder=$1 earlier protector policy mount name
    earlier=$(protectors "$folder" passphrase)
    mount=$(file_system TARGET)
    policy=$mount:$(fscrypt status "$folder" | awk '$1 == "Policy:" {print $2}')
    if [[ $method == tpm ]]; then
        seal || fail "the TPM refused the key. Clear it in the firmware's setup, or use --encryption passphrase"
    else
        name=passphrase-$SRANDOM
        fscrypt metadata create protector "$mount" --quiet --source=custom_passphrase --name="wmft-$name" \
            <<<"$passphrase"
        printf '%s\n' "$passphrase" "$(<$private/recovery-key)" |
            fscrypt metadata add-protector-to-policy --quiet --policy="$policy" \
                --protector="$(protectors "$mount" "$name")" --unlock-with="$(protectors "$folder" recovery)"
        [[ ! -e $sealed ]] || shred --remove $sealed
    fi
    put 644 $state/method <<<"$method"
    for protector in $earlier; do
        fscrypt metadata remove-protector-from-policy --quiet --force --protector="$protector" --policy="$policy"
    done
}

# --- Moving a plain folder across

enable_fscrypt() {
    local device
    device=$(file_system SOURCE)
    [[ $(tune2fs -l "$device") == *' encrypt'* ]] || tune2fs -O encrypt "$device" >/dev/null
    [[ -s /etc/fscrypt.conf ]] || fscrypt setup --quiet --force
    [[ -d $(file_system TARGET)/.fscrypt ]] || fscrypt setup --quiet "$(file_system TARGET)"
}

# A folder that is made inside an encrypted one keeps its key when it is moved out.
make_encrypted_folder() {
    local inside=$1/.new-folder
    rm -rf "$2" "$inside"
    install -d -o "$3" -g "$3" -m 700 "$inside"
    mv -T "$inside" "$2"
}

stop_services() {
    systemctl stop 'wmft-*' unlock-wmft.service
    [[ ! $(find /proc -maxdepth 1 -user wmft 2>/dev/null) ]] ||
        fail "a wmft command is still running. Let it end, and run this again"
}

# The original is not touched until the copy has been read back from the disk with the recovery key.
make_encrypted_copy() {
    local key
    key=$(new_recovery_key)
    install -d $state
    install -d -m 700 $copy
    fscrypt encrypt --quiet --source=custom_passphrase --name="wmft-recovery-$SRANDOM" $copy <<<"$key"
    make_encrypted_folder $copy $private root
    put 600 $private/recovery-key <<<"$key"
    enrol $copy
    show_recovery_key
    [[ ! -t 0 ]] || read -rp "Press Enter when it is written down. "
    echo "Copying the records."
    cp -a -T $data $copy
    sync --file-system $copy
    fscrypt lock --quiet $copy
    try_secret $copy recovery "$key" || fail "the recovery key does not open the copy. The records are as they were"
    diff --recursive --brief --no-dereference $data $copy || fail "the copy differs. The records are as they were"
}

# The first rename decides: before it a power cut leaves the original in use, and after it the copy.
switch_to_copy() {
    [[ ! $(ls -A $data) ]] || put 644 $state/wipe-pending </dev/null
    mv -T $data $plain
    sync /var/lib $state
    finish_switch
}

finish_switch() {
    if [[ -d $copy && -d $plain ]]; then
        mv -T $copy $data
        sync /var/lib $state
    fi
    rm -rf $copy
}

# --- Wiping what was written in plain

shred_files() { find "$@" -xdev -type f -links 1 -exec shred --iterations=1 --remove=unlink {} +; }

# The first page is the header, which /etc/fstab finds the swap by.
wipe_swap() {
    local swap bytes page
    page=$(getconf PAGESIZE)
    for swap in $({
        swapon --show=NAME --noheadings
        findmnt --fstab --evaluate --types swap --noheadings --output SOURCE || true
    } | sort -u); do
        [[ $(blkid --probe --match-tag TYPE --output value "$swap") == swap ]] || continue
        swapoff --all
        if [[ -b $swap ]]; then bytes=$(blockdev --getsize64 "$swap"); else bytes=$(stat -c %s "$swap"); fi
        dd if=/dev/zero of="$swap" bs=4M seek="$page" count=$((bytes - page)) \
            oflag=seek_bytes iflag=count_bytes conv=notrunc,fsync status=none
    done
}

# Deleted videos, old backups and SQLite's logs lie in free blocks. The filler has no name, so a power cut
# gives its room back. ext4 keeps some blocks even from root, unless it is told not to.
wipe_free_space() {
    local reserve reserved
    reserve=/sys/fs/ext4/$(basename "$(realpath "$(file_system SOURCE)")")/reserved_clusters
    reserved=$(<"$reserve")
    sync --file-system $state
    exec 8>$state/filler
    rm $state/filler
    echo 0 >"$reserve"
    dd if=/dev/zero bs=4M oflag=direct >&8 2>/dev/null || true # each ends when the disk is full
    dd if=/dev/zero bs=4K oflag=direct >&8 2>/dev/null || true
    sync --file-system $state
    echo "$reserved" >"$reserve"
    exec 8>&-
    sync --file-system $state
    fstrim --quiet-unsupported "$(file_system TARGET)" || true
}

wipe_plain_remains() {
    local folder
    if [[ -e $state/wipe-pending ]]; then
        echo "Wiping the plain records, the swap and the disk's free space. It may take half an hour."
        [[ ! -d /var/log/journal || -d $private/journal ]] || keep_old_journal
        for folder in $plain /var/log/journal /var/spool/cups; do
            [[ ! -d $folder ]] || shred_files "$folder"
        done
        rm -rf $plain
        wipe_swap
        wipe_free_space
        rm $state/wipe-pending
        sync $state
    fi
    rm -rf $plain
}

# A failure must not keep the kiosk from starting. With "||", bash would not stop at the step that failed.
try_to_wipe() {
    set +e
    (
        set -e
        wipe_plain_remains
    )
    set -e
    [[ ! -e $state/wipe-pending ]] || echo "The plain records are NOT all wiped. The next start tries again."
}

keep_old_journal() {
    cp -a -T /var/log/journal $private/journal.new
    sync --file-system $private
    mv -T $private/journal.new $private/journal
}

# --- Unlocking

# It also ends when a slow TPM answers, or when someone unlocks the records at another terminal.
ask_until_unlocked() {
    local typed status wanted="recovery key"
    if [[ $(saved_method) == passphrase ]]; then
        wanted="passphrase or the recovery key"
        [[ ! -t 0 ]] || stty -echo
    fi
    echo "The records are locked. Nothing is lost. Call the admin."
    echo "Los registros están bloqueados. No se ha perdido nada. Llame al administrador."
    printf '\n%s\n' "Type the $wanted, and press Enter."
    until is_unlocked || try_tpm 2>/dev/null; do
        status=0
        IFS= read -r -t 15 typed || status=$?
        if ((status == 0)); then
            try_typed "$typed" || echo "That is not the $wanted. Try again."
        elif ((status <= 128)); then # the end of the input, not a timeout
            fail "the records are still locked"
        fi
    done
    [[ ! -t 0 ]] || stty echo
}

# Run a function on a terminal of its own, which the console's escape code brings to the front.
on_screen() {
    {
        printf '\033c\033[12;%d]\n' $prompt_terminal
        "$1"
        printf '\033c\033[12;1]'
    } <>/dev/tty$prompt_terminal >&0
}
here_and_now() { "$1"; }

# Leaves an encrypted folder ready for the services. Its argument runs whatever speaks to a person.
unlock() {
    local show=$1
    if is_encrypted; then
        enable_fscrypt
        is_unlocked || try_tpm || $show ask_until_unlocked
    fi
    take_lock
    if [[ -d $copy ]]; then
        finish_switch
        exec 9>&-
        unlock "$show"
    elif is_encrypted; then
        [[ ! -d $plain && ! -e $state/wipe-pending ]] || $show try_to_wipe
        swapoff --all
        if [[ ! -e $unlocked_flag ]]; then
            make_encrypted_folder $data $temporary wmft
            touch $unlocked_flag
        fi
    fi
}

# --- The boot menu

# An edited entry would give anyone with a keyboard a root shell, beside records that unlock by themselves.
# Every entry still starts with no password. A password that the admin has set already is left alone.
lock_boot_menu() {
    local digits hash
    if [[ ! -e $boot_menu ]] || grep -q superusers $boot_menu; then return; fi
    digits=$(tr -cd 0-9 <$private/recovery-key)
    hash=$(printf '%s\n' "$digits" "$digits" | grub-mkpasswd-pbkdf2 | grep -o 'grub\.pbkdf2\..*')
    put 700 $boot_menu_lock <<SCRIPT
#!/bin/sh
cat <<'MENU'
set superusers=admin
export superusers
password_pbkdf2 admin $hash
menuentry_id_option="--unrestricted \$menuentry_id_option"
MENU
SCRIPT
    update_boot_menu
}

update_boot_menu() {
    update-grub 2>"$work/errors" || fail "GRUB's menu could not be changed: $(tail -n 1 "$work/errors")"
    sync $boot_menu
}

# --- The installer's steps

# Sets `method`, or refuses before anything has been changed.
choose_method() {
    local other_ways="--encryption passphrase (someone types it at each start) or --encryption none"
    method=${1:-$(saved_method)}
    if ! running; then
        [[ $method == none ]] || method=later
    elif is_encrypted || [[ -d $plain ]]; then
        [[ $method != none ]] || fail "the records are encrypted already, and stay so"
        [[ ${1:-} ]] || method=keep
    elif [[ ! $method ]] && disk_is_encrypted; then
        method=disk
    elif [[ $method != none ]]; then
        method=${method:-tpm}
        check_folder
    fi
    [[ $method != tpm ]] || has_tpm ||
        fail "this PC shows no TPM 2.0 to keep the records' key. Turn it on in the firmware's setup" \
            "(it may be called PTT or fTPM), or run the installer with $other_ways"
}

check_folder() {
    local needed free otherwise="encrypt the disk yourself and use --encryption none"
    [[ $(file_system FSTYPE) == ext4 ]] ||
        fail "encryption needs ext4, and /var/lib is on $(file_system FSTYPE). Install Debian on ext4, or $otherwise"
    [[ -e $data ]] || return 0
    if [[ $(find $data -type l -xtype d) || $(findmnt --list --output TARGET) =~ $data(/|$'\n'|$) ]]; then
        fail "$data is, or holds, a link to a folder or a mounted disk, which cannot be moved with it." \
            "Take that away for now (see docs/encryption.md), or $otherwise"
    fi
    needed=$(($(du --summarize --block-size=1 $data | cut -f1) + spare_bytes))
    free=$(df --block-size=1 --output=avail $data | tail -n 1)
    ((free >= needed)) ||
        fail "an encrypted copy of the records needs $((needed / 10 ** 6)) MB, and $((free / 10 ** 6)) MB are free"
}

settings() { find "$here/encrypted" -type f -printf '%P\n'; }

install_settings() {
    local file
    put 755 $program <"$here/encrypt.sh"
    for file in $(settings | sort); do put 644 "/$file" <"$here/encrypted/$file"; done
    systemctl daemon-reload
    systemctl try-restart systemd-journald.service
    ! systemctl --quiet is-active cups.service || systemctl restart cups.service
}

set_up() {
    choose_method "$1"
    [[ $method != none ]] || put 644 $state/method <<<none
    [[ $method =~ ^(tpm|passphrase|keep)$ ]] || return 0
    unlock here_and_now
    [[ $method != passphrase ]] || read_new_passphrase
    install_settings
    if is_encrypted; then
        [[ $method == keep ]] || enrol $data
    else
        stop_services
        enable_fscrypt
        make_encrypted_copy
        switch_to_copy
        rm -f $unlocked_flag
        exec 9>&-
        unlock here_and_now
    fi
    lock_boot_menu
}

report() {
    if is_encrypted; then
        echo "The records are encrypted. 'sudo wmft-encryption recovery-key' shows their recovery key."
    elif ! running; then
        echo "The records are NOT ENCRYPTED, because this system is not running. Start it, and run the installer again."
    elif disk_is_encrypted; then
        echo "The records are on a disk that is encrypted already."
    else
        echo "The records are NOT ENCRYPTED, as you chose. Whoever has the disk can read them."
    fi
}

# The keys stay, so that the records still open.
uninstall() {
    local file
    if running && is_encrypted; then
        systemctl stop unlock-wmft.service 2>/dev/null || true # it is gone after an earlier uninstall
        echo "The records stay encrypted. After a restart, install again or open them with: sudo bash $0 unlock"
    fi
    for file in $(settings); do rm -f "/$file"; done
    rm -f $program
    if [[ -e $boot_menu_lock ]]; then
        rm $boot_menu_lock
        update_boot_menu
    fi
}

[[ $EUID == 0 ]] || fail "run it with sudo"
work=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$work"; [[ ! -t 0 ]] || stty echo' EXIT
case ${1:-} in
unlock)
    unlock here_and_now
    report
    ;;
recovery-key)
    is_encrypted || fail "$data has no recovery key: the installer has not encrypted it"
    unlock here_and_now
    show_recovery_key
    ;;
boot) unlock on_screen ;;
check) choose_method "${2:-}" ;;
set-up) set_up "${2:-}" ;;
report) report ;;
uninstall) uninstall ;;
*) fail "usage: wmft-encryption unlock|recovery-key" ;;
esac
