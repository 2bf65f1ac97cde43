package dev.agentresilience.test.shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** The application whose tools docs/testing.md tests. */
@SpringBootApplication
class ShopApplication {}
