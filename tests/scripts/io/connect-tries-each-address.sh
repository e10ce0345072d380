# A connection is tried at each address of a name, and gives up on one that does not answer in time.
# llrl only
cat >resolver.c <<'END'
/* Stands in for the resolver: the name `A.B` has the ports A and B of 127.0.0.1 as its addresses. */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **list) {
  static struct sockaddr_in addresses[2];
  static struct addrinfo entries[2];
  int ports[2];
  if (sscanf(name, "%d.%d", &ports[0], &ports[1]) != 2) return EAI_NONAME;
  for (int i = 0; i < 2; i++) {
    addresses[i] = (struct sockaddr_in){AF_INET, htons(ports[i]), {htonl(INADDR_LOOPBACK)}};
    entries[i] = (struct addrinfo){.ai_addr = (void *)&addresses[i],
                                   .ai_addrlen = sizeof addresses[i],
                                   .ai_next = i == 0 ? &entries[1] : NULL};
  }
  *list = entries;
  return 0;
}
void freeaddrinfo(struct addrinfo *list) {}
END
cat >main.llrl <<'END'
(import "std/internal/net/handle" handle/descriptor)
(import "std/internal/os-net" c/listen)
(import "std/net" _)
(import "std/time" _)

(function (port-of address) (option/force (address/port? address)))
(function (name first second)
  (string (port-of (socket/local-address first)) "." (port-of (socket/local-address second)) ":1"))
(function (descriptor socket) (handle/descriptor (socket/handle socket)))

(let* ([listeners (array/new* (^0 (result/force (tcp/listen! "0.0:0"))) 3)]
       [working (get listeners[0])] [silent (get listeners[1])] [refusing (get listeners[2])]
       [(show outcome)
         (match outcome
           [(ok (let connection))
             (println! (= (connection/peer-address connection) (socket/local-address working)))]
           [(err (let error)) (println! (net-error/kind error))])]
       [brief (duration/from-milliseconds 100)])
  ; The system drops the requests that a full queue has no room for.
  (c/listen (descriptor silent) 0)
  (while (is? (ok _) (connection/open! (some brief) (socket/local-address silent))))
  (socket/close! refusing)
  @let1 start (instant/now)
  (show (tcp/connect-within! brief (name silent silent)))
  (println! (>= (instant/elapsed start) (duration/from-milliseconds 99)))
  (show (tcp/connect! (name refusing working)))
  (show (tcp/connect-within! (duration/from-seconds 1) (name silent working)))
  (show (tcp/connect-within! brief (name refusing silent))))
END
said=$($LLRL -cresolver.c main.llrl 2>&1)
[ "$said" = $'Timed out\n#t\n#t\n#t\nConnection refused' ] || { echo "$said"; exit 1; }
