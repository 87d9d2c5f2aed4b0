(define (fib n)
  (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))

(define (square n) (* n n))

(define (squares n rest)  ; a loop is a tail call
  (if (= n 0) rest (squares (- n 1) (cons (square n) rest))))

(define (sum list total)
  (if list (sum (cdr list) (+ total (car list))) total))

(define (unused) (car 0))

(define (main)
  (do (print (fib 25))
      (let few (squares 5 nil)
        (do (print (sum (squares 3000 nil) 0))
            (if few (print few) (unused))))))
