# shellcheck shell=bash
# Source this to work in a scratch directory, with a real API server on loopback until the script ends.

readonly PORT=${CONFORMANCE_PORT:-16443}

work=$(mktemp -d)
servers=()
scheduler=
# Nothing here makes service accounts or sends heartbeats.
api_server_options=(--disable-admission-plugins 'ServiceAccount,TaintNodesByCondition')
stop() {
    local pid
    for pid in $scheduler "${servers[@]}"; do
        kill -9 "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    rm -rf "$work"
}
trap stop EXIT
cd "$work" || exit

kubectl() {
    command kubectl --kubeconfig kubeconfig --cache-dir cache "$@"
}

# await LOG COMMAND...
await() {
    local _
    for _ in $(seq 240); do
        "${@:2}" >/dev/null 2>&1 && return
        sleep 0.5
    done
    echo "control plane: gave up waiting; $1 ends with:" >&2
    tail -n 20 "$1" >&2
    exit 2
}

start_control_plane() {
    local token clients=http://127.0.0.1:$((PORT + 1)) peers=http://127.0.0.1:$((PORT + 2))
    token=$(openssl rand -hex 16)
    openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=migsim \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
    echo "$token,admin,admin,system:masters" >tokens.csv
    cat >kubeconfig <<END
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "https://127.0.0.1:$PORT", certificate-authority: cert.pem}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
current-context: local
END
    etcd --data-dir etcd --unsafe-no-fsync --listen-client-urls "$clients" --advertise-client-urls "$clients" \
        --listen-peer-urls "$peers" --initial-advertise-peer-urls "$peers" \
        --initial-cluster "default=$peers" >etcd.log 2>&1 &
    servers+=($!)
    kube-apiserver --etcd-servers "$clients" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
        --secure-port "$PORT" --endpoint-reconciler-type none --tls-cert-file cert.pem \
        --tls-private-key-file key.pem --token-auth-file tokens.csv --authorization-mode RBAC \
        --service-cluster-ip-range 10.96.0.0/24 --service-account-key-file key.pem \
        --service-account-signing-key-file key.pem --service-account-issuer "https://127.0.0.1:$PORT" \
        "${api_server_options[@]}" >apiserver.log 2>&1 &
    servers=($! "${servers[@]}")
    await apiserver.log kubectl get --raw /readyz
    await apiserver.log kubectl get namespace default
}
