package com.example.shop;

import dev.holdfast.LockTimeoutException;
import dev.holdfast.spring.WithLock;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Answers one question at a time for each user, across all instances. */
@RestController
class Answers {
    private final Model model;

    Answers(Model model) {
        this.model = model;
    }

    @PostMapping("/users/{user}/questions")
    @WithLock("answer:#{#user}")
    String answerQuestion(@PathVariable String user, @RequestBody String question) throws InterruptedException {
        return model.answer(question);
    }

    @ExceptionHandler(LockTimeoutException.class)
    @ResponseStatus(HttpStatus.CONFLICT)
    String rejectOverlappingRequest() {
        return "Your last question is still being answered";
    }
}
