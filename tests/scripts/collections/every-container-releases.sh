# No container keeps what was removed from it, also if it keeps other elements: 300 MB pass through each.
cat >main.llrl <<'L'
($for1 $module ("std/deque" "std/hash-map" "std/ord-map" "std/priority-queue") (import $module _))
(function (big) (array/new 1 {U8} 4000000))
(function (small) (array/new 1 {U8} 1))
(function (repeat make)
  @let1 kept (vector/new* make 75)
  (println! (vector/length kept)))
(repeat (^0 (let1 v (vector/new* small 20) (vector/push! (big) v) (vector/truncate! 20 v) v)))
(repeat (^0 (let1 v (vector (small) (big)) (for _ v unit) (vector/remove! 1 v) v)))
(repeat (^0 (let1 v (vector (big) (small)) (vector/consume! 1 v) v)))
(repeat (^0 (let1 d (deque (big) (small) (big)) (deque/pop-front! d) (deque/pop-back! d) d)))
(repeat (^0 (let1 m (hash-map (: 1 (small)) (: 2 (big))) (hash-map/remove! 2 m) m)))
(repeat
  (^0 (let1 m (ord-map/collect (it/map (^1 (: %1 (if (= %1 30) (big) (small)))) (iterator/range 0 40 1)))
    (ord-map/remove! 30 m)
    m)))
(repeat (^0 (let1 q (priority-queue/collect (array (big))) (priority-queue/pop! q) q)))
L
$LLRL -o prog main.llrl || exit 1
megabytes=$("$PEAK_MEGABYTES" ./prog) || { echo "the program failed"; exit 1; }
[ "$megabytes" -le 200 ] || { echo "the peak is $megabytes MB"; exit 1; }
