package dev.agentresilience.test.shop;

import org.springframework.mail.MailSender;
import org.springframework.stereotype.Component;

/** No tool, and it cannot start without the rest of the application. */
@Component
record Newsletter(MailSender mail) {}
